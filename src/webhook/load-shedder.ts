const BEAT_MS = 50;
const LONGEST_QUEUE_MS = 500;
const MOST_REVIEWS_AT_ONCE = 512;
// A long turn with fewer reviews is a pause of the process or its machine, and shedding them would gain nothing.
const REVIEWS_PER_TURN_NEVER_SHED = 8;

/** Tells how long requests wait before the process gets to them. Node queues them where they cannot be counted. */
export class LoadShedder {
  reviewsUnderWay = 0;
  private beatAt = performance.now();
  private lastDelayMs = 0;
  private reviewsThisTurn = 0;
  private readonly timer = setInterval(() => {
    const now = performance.now();
    this.lastDelayMs = Math.max(0, now - this.beatAt - BEAT_MS);
    this.beatAt = now;
    this.reviewsThisTurn = 0;
  }, BEAT_MS).unref();

  /** A request that is read now came at worst when the previous turn of the event loop began. */
  queuedMs(): number {
    return Math.max(0, performance.now() - this.beatAt - BEAT_MS) + this.lastDelayMs;
  }

  /** Whether to take on the review that has just been read. */
  admit(): boolean {
    if (this.reviewsUnderWay >= MOST_REVIEWS_AT_ONCE) return false;
    // Only this turn counts, so that one long pause does not shed the reviews that follow it.
    return (
      ++this.reviewsThisTurn <= REVIEWS_PER_TURN_NEVER_SHED || this.queuedMs() - this.lastDelayMs <= LONGEST_QUEUE_MS
    );
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
