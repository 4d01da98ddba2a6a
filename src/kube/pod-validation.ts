// Models the mistakes that people most often make in a pod spec, and that ValidatePodSpec refuses:
// pkg/apis/core/validation/validation.go in kubernetes/kubernetes. Before 1.34, a StatefulSet's template skips it.

import { containersOf, type PlacedContainer } from './containers.js';
import type { RawContainer, RawPodSpec, Toleration, Volume } from './types.js';

/** It quotes names and paths, and never a command or a value. */
export interface InvalidField {
  /** Relative to the pod spec. */
  path: string;
  /** Completes a sentence that starts with the field's name. */
  problem: string;
  /** The volume that a mount names, if the problem is that the pod has no such volume. */
  missingVolume?: string;
}

type Report = (isInvalid: unknown, path: string, problem: string, missingVolume?: string) => void;

const MOST_REPORTED = 8;
const LONGEST_QUOTED = 80;
const DNS_LABEL = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/;
const PORT_NAME = /^(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(?:-[a-z0-9]+)*$/;
const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'] as const;
const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc'] as const;

const quoted = (text: string | undefined): string => JSON.stringify((text ?? '').slice(0, LONGEST_QUOTED));
const isPort = (port: number): boolean => port >= 1 && port <= 65_535;

/** Returns a function that says whether it has been given the value before. */
function repeatTracker(): (value: unknown) => boolean {
  const seen = new Set<unknown>();
  return (value) => seen.size === seen.add(value).size;
}

/** `claimNames` are the StatefulSet's claim templates. Each becomes a volume, and replaces one of the same name. */
export function invalidFields(spec: RawPodSpec, claimNames: readonly string[]): InvalidField[] {
  const found: InvalidField[] = [];
  const report: Report = (isInvalid, path, problem, missingVolume) => {
    if (isInvalid && found.length < MOST_REPORTED) found.push({ path, problem, missingVolume });
  };
  const below =
    (parent: string): Report =>
    (isInvalid, path, ...rest) =>
      report(isInvalid, `${parent}.${path}`, ...rest);

  const claims = new Set(claimNames);
  const isRepeatedVolume = repeatTracker();
  spec.volumes?.forEach((volume, index) => {
    if (!claims.has(volume.name)) checkVolume(volume, isRepeatedVolume, below(`volumes[${index}]`));
  });
  const volumes = new Set([...claimNames, ...(spec.volumes ?? []).map(({ name }) => name)]);
  const isRepeatedContainer = repeatTracker();
  for (const placed of containersOf({ ...spec, containers: spec.containers ?? [] })) {
    const { container, path } = placed;
    checkName(container.name, isRepeatedContainer, below(path));
    checkSettings(container, below(path));
    checkPorts(placed, spec, below(path));
    checkMounts(container, volumes, below(path));
    checkProbes(placed, below(path));
  }
  spec.tolerations?.forEach((toleration, index) => {
    checkToleration(toleration, below(`tolerations[${index}]`));
  });
  return found;
}

function checkName(name: string, isRepeated: (name: string) => boolean, report: Report): void {
  report(!DNS_LABEL.test(name), 'name', `${quoted(name)} is not up to 63 lower-case letters, digits and dashes`);
  report(isRepeated(name), 'name', `${quoted(name)} is used twice`);
}

function checkVolume(volume: Volume, isRepeated: (name: string) => boolean, report: Report): void {
  checkName(volume.name, isRepeated, report);
  const { secret, configMap, persistentVolumeClaim, hostPath, emptyDir } = volume;
  const sources = [secret, configMap, persistentVolumeClaim, hostPath, emptyDir, volume.projected, volume.csi];
  report(sources.filter(Boolean).length > 1, 'name', `${quoted(volume.name)} has more than one volume type`);
  report(secret && !secret.secretName, 'secret.secretName', 'is missing');
  report(configMap && !configMap.name, 'configMap.name', 'is missing');
  report(persistentVolumeClaim && !persistentVolumeClaim.claimName, 'persistentVolumeClaim.claimName', 'is missing');
  report(hostPath && !hostPath.path, 'hostPath.path', 'is missing');
}

function checkSettings({ env, imagePullPolicy: policy, securityContext }: RawContainer, report: Report): void {
  env?.forEach(({ name, value, valueFrom }, index) => {
    report(!name, `env[${index}].name`, 'is missing');
    report(value && valueFrom, `env[${index}].valueFrom`, `of ${quoted(name)} is set together with a value`);
  });
  const isKnown = !policy || ['Always', 'IfNotPresent', 'Never'].includes(policy);
  report(!isKnown, 'imagePullPolicy', `${quoted(policy)} is not Always, IfNotPresent or Never`);
  report(
    securityContext?.privileged && securityContext.allowPrivilegeEscalation === false,
    'securityContext.allowPrivilegeEscalation',
    'is false in a privileged container',
  );
}

function checkPorts({ container, role }: PlacedContainer<RawContainer>, spec: RawPodSpec, report: Report): void {
  const isRepeated = repeatTracker();
  container.ports?.forEach(({ name, containerPort, hostPort, protocol }, index) => {
    const at = `ports[${index}]`;
    const form = 'is not up to 15 lower-case letters, digits and dashes, with a letter among them';
    report(name && !PORT_NAME.test(name), `${at}.name`, `${quoted(name)} ${form}`);
    report(name && isRepeated(name), `${at}.name`, `${quoted(name)} is used twice`);
    report(!isPort(containerPort), `${at}.containerPort`, 'is not between 1 and 65535');
    const isKnown = !protocol || ['TCP', 'UDP', 'SCTP'].includes(protocol);
    report(!isKnown, `${at}.protocol`, `${quoted(protocol)} is not TCP, UDP or SCTP`);
    const differs = spec.hostNetwork && role === 'app' && hostPort && hostPort !== containerPort;
    report(differs, `${at}.hostPort`, 'differs from containerPort, although the pod has hostNetwork');
  });
}

function checkMounts(container: RawContainer, volumes: ReadonlySet<string>, report: Report): void {
  for (const list of ['volumeMounts', 'volumeDevices'] as const) {
    container[list]?.forEach(({ name }, index) => {
      report(!volumes.has(name), `${list}[${index}].name`, `${quoted(name)} names no volume or claim template`, name);
    });
  }
  const isRepeated = repeatTracker();
  container.volumeMounts?.forEach(({ mountPath, subPath, subPathExpr }, index) => {
    const at = `volumeMounts[${index}]`;
    report(!mountPath, `${at}.mountPath`, 'is missing');
    report(mountPath && isRepeated(mountPath), `${at}.mountPath`, `${quoted(mountPath)} is used twice`);
    const leavesVolume = subPath?.startsWith('/') || subPath?.split('/').includes('..');
    report(leavesVolume, `${at}.subPath`, `${quoted(subPath)} is not a relative path inside the volume`);
    report(subPath && subPathExpr, `${at}.subPathExpr`, 'is set together with subPath');
  });
}

function checkProbes({ container, role }: PlacedContainer<RawContainer>, report: Report): void {
  const onlySidecars = 'is set on an init container that does not have restartPolicy: Always';
  report(role === 'init' && container.lifecycle, 'lifecycle', onlySidecars);
  for (const name of PROBES) {
    const probe = container[name];
    if (!probe) continue;
    report(role === 'init', name, onlySidecars);
    report(HANDLERS.filter((one) => probe[one]).length !== 1, name, 'needs one of exec, httpGet, tcpSocket and grpc');
    report(name !== 'readinessProbe' && (probe.successThreshold ?? 1) > 1, `${name}.successThreshold`, 'must be 1');
  }
}

function checkToleration({ key, operator, value }: Toleration, report: Report): void {
  report(!key && operator !== 'Exists', 'operator', 'must be Exists in a toleration that has no key');
  report(value && operator === 'Exists', 'operator', 'is Exists in a toleration that has a value');
}
