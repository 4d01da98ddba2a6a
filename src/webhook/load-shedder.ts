const BEAT_MS = 50;
const LONGEST_QUEUE_MS = 500;
const MOST_REVIEWS_AT_ONCE = 512;
// If an event loop turn is slow with so few reviews, the process paused, as for the garbage collection of a large view.
// Shedding would not help then.
const REVIEWS_PER_TURN_NEVER_SHED = 32;

/** Estimates how long requests wait in the queue, from the event loop's delay. Node's own queue cannot be measured. */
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

  /** At worst, a request that is read now arrived when the previous turn of the event loop began. */
  queuedMs(): number {
    return Math.max(0, performance.now() - this.beatAt - BEAT_MS) + this.lastDelayMs;
  }

  /** Whether to run the review that has just been read, or to shed it. */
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
