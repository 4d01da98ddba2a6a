import type { CheckContext } from '../context.js';
import { willBeCreated } from '../references/absence.js';
import type { Subject } from '../subject.js';
import type { Attempt } from './attempts.js';
import { registryGap } from './attempts.js';
import type { SecretNote } from './image-facts.js';

/** Whether a pull Secret that exists, or will exist, could not be tried. If so, reports the image as not checked. */
export function lackedCredentials(
  { object }: Subject,
  { query, facts }: Attempt & { facts: { secrets?: readonly SecretNote[] } },
  context: CheckContext,
): boolean {
  const { namespace } = object;
  const isGone = (name: string): boolean =>
    context.view.get('Secret', namespace, name).state === 'absent' &&
    !willBeCreated(context, { kind: 'Secret', namespace, name });
  const untried = facts.secrets?.find(({ name, problem }) => problem === 'unread' && !isGone(name));
  if (untried) context.notChecked(registryGap(query.image, `pull Secret ${untried.name} could not be read`));
  return untried !== undefined;
}
