import { TokenBucket } from 'limiter';

/** Allows a burst at once, and from then on a steady rate. limiter's own bucket starts empty. */
export function fullBucket(burst: number, perSecond: number): TokenBucket {
  const bucket = new TokenBucket({ bucketSize: burst, tokensPerInterval: perSecond, interval: 'second' });
  bucket.content = burst;
  return bucket;
}
