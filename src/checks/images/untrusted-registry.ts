// Models how containerd verifies a registry's TLS certificate: core/remotes/docker/config/hosts.go in
// containerd/containerd.

import { defineCheck } from '../check.js';
import type { CheckContext } from '../context.js';
import type { Observation } from '../observation.js';
import type { Subject } from '../subject.js';
import { attemptsWith, dependsOnNodeSettings, failureOf, type ProbedPull, probedPulls } from './attempts.js';
import { podRunning } from './example.js';
import type { TlsProblem } from './image-facts.js';
import { impactOfFailure, PULL_BACK_OFF } from './impact.js';
import { hasPulledFrom, podsFail } from './pull-history.js';
import { oncePerCause } from './pulls.js';

interface Wording {
  fault: string;
  /** Introduces the probe's detail. */
  detail: string;
  kubelet: string;
  fix: string;
}

const OUT_OF_DATE = 'x509: certificate has expired or is not yet valid';

const WORDING: Record<TlsProblem, Wording> = {
  'unknown-authority': {
    fault: 'has a certificate from an unknown authority',
    detail: 'issuer',
    kubelet: 'x509: certificate signed by unknown authority',
    fix: "install the registry's CA on the nodes; if they have it, declare it with --registry-ca or in the policy",
  },
  expired: {
    fault: 'has an expired certificate',
    detail: 'valid until',
    kubelet: OUT_OF_DATE,
    fix: "renew the registry's certificate",
  },
  'not-yet-valid': {
    fault: 'has a certificate that is not valid yet',
    detail: 'valid from',
    kubelet: OUT_OF_DATE,
    fix: "reissue the registry's certificate, with the issuer's clock set right",
  },
  'wrong-name': {
    fault: 'has a certificate that does not list its name',
    detail: 'it is for',
    kubelet: 'x509: certificate is valid for other names',
    fix: 'use a name that the certificate lists, or reissue it with this one as a subject alternative name',
  },
  'no-ip-name': {
    fault: 'has a certificate that does not list its IP address',
    detail: 'it is for',
    kubelet: "x509: cannot validate certificate because it doesn't contain any IP SANs",
    fix: 'address the registry by a name that the certificate lists, or reissue it with the IP address',
  },
  'plain-http': {
    fault: 'does not support TLS',
    detail: '',
    kubelet: 'http: server gave HTTP response to HTTPS client',
    fix: 'serve the registry over TLS; if nodes allow plain HTTP for it, declare it insecure in the policy',
  },
};

export const untrustedRegistry = defineCheck({
  id: 'untrusted-registry',
  family: 'images',
  reads: ['Node', 'Pod', 'ConfigMap'],
  blocksAt: ['pulling'],
  readsFields: /imagePullPolicy/,
  restsOn: ['image'],
  doc: {
    summary: "Nodes would refuse the registry's TLS certificate.",
    symptom: 'ImagePullBackOff, with an x509 error or "server gave HTTP response to HTTPS client".',
    cause: 'The certificate is from an unknown CA, out of date or for another name, or the registry has no TLS.',
    fix: 'Repair the certificate, or install its CA on the nodes and declare that to podflight.',
    images: {
      'registry.corp.example/web:1': { outcome: 'untrusted', problem: 'unknown-authority', detail: 'Corp CA' },
      'registry.example/web:1': { outcome: 'found' },
    },
    failing: podRunning('registry.corp.example/web:1'),
    passing: podRunning('registry.example/web:1'),
  },
  run: (subject, context) =>
    oncePerCause(probedPulls(subject, context), (pull) => evaluatePull(subject, pull, context)),
});

function evaluatePull(subject: Subject, pull: ProbedPull, context: CheckContext): Observation | undefined {
  const failed = attemptsWith('untrusted', pull);
  if (!failed[0]) return undefined;
  const { problem, detail } = failed[0].facts;
  const alreadyFailing = isFailingAlready(problem, pull, context);
  const impact = impactOfFailure(subject, pull, failed, alreadyFailing, context);
  if (!impact) return undefined;
  const { limit, ...extent } = impact;
  const wording = WORDING[problem];
  const { registry } = pull.reference;
  const fault = detail ? `${wording.fault} (${wording.detail} ${detail})` : wording.fault;
  const failingNote = alreadyFailing ? '; pods are already failing on it' : '';
  return {
    ...extent,
    field: pull.field,
    cause: `${registry} ${problem}`,
    message: `registry ${registry} ${fault}, so ${pull.image} cannot be pulled${limit}${failingNote}`,
    symptom: `${PULL_BACK_OFF}, "${wording.kubelet}"`,
    fix: wording.fix,
  };
}

function isFailingAlready(problem: TlsProblem, { reference }: ProbedPull, context: CheckContext): boolean {
  const { view } = context;
  const failure = failureOf(problem);
  if (!podsFail(view, failure, reference)) return false;
  if (!dependsOnNodeSettings(problem) || !hasPulledFrom(view, reference)) return true;
  // If other pulls from the registry have worked, one misconfigured node does not prove that the others fail.
  return context.feasibleNodes()?.every((node) => podsFail(view, failure, reference, node)) ?? false;
}
