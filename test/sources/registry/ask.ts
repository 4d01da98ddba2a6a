import { imageReferenceOf } from '../../../src/kube/image-reference.js';
import { CA, loopbackProber, readerOf } from '../../support/registry.js';

export const TRUSTING = { key: 'test', ca: [CA.cert] };

/** What the prober says of one image. */
export function ask(image, { prober = loopbackProber(), route = TRUSTING, secrets, detail, deadlineMs = 30_000 } = {}) {
  const pullSecrets = secrets && { namespace: 'shop', names: secrets.map(({ metadata }) => metadata.name) };
  const query = { image, reference: imageReferenceOf(image), route, pullSecrets, detail };
  return prober.withImages((images) => images(query), { deadlineMs, readObject: readerOf(secrets ?? []) });
}
