// From 1.29, BusyBox's nslookup fails unless every name that it tries has an answer: networking/nslookup.c in BusyBox.

import type { Subject } from '../subject.js';
import type { AwaitedName } from './awaited-name.js';
import type { EndlessWait } from './own-name-wait.js';

const BUSYBOX = /(?:^|\/)busybox(?::(?:1\.(\d+)\S*|latest|stable|musl|glibc|uclibc))?$/;
const LAST_OLD_MINOR = 28;

export function nslookupStall(
  { pod: { spec } }: Subject,
  { position, host, service, pod }: AwaitedName,
): EndlessWait | undefined {
  const { image = '', behaviour } = spec.initContainers?.[position] ?? {};
  const version = BUSYBOX.exec(image);
  if (!version || Number(version[1] ?? Number.POSITIVE_INFINITY) <= LAST_OLD_MINOR) return undefined;
  const isLookedUp = behaviour?.nslookups?.some((name) => name.replace('{namespace}', service.namespace) === host);
  if (!isLookedUp || /\.cluster\.local\.?$/.test(host)) return undefined;
  return {
    doubts: [
      { code: 'unseen-config', text: 'it depends on the build of BusyBox and on the search domains of the nodes' },
    ],
    explanation: "but this BusyBox's nslookup fails on a name that is not fully qualified",
    fix: `look up ${pod ? `${pod}.` : ''}${service.name}.${service.namespace}.svc.cluster.local`,
  };
}
