import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { GapCause } from '../cluster/gap.js';
import type { KindStatus } from '../sources/api/informer.js';
import type { Webhook } from './admission-review.js';
import type { StuckCount } from './background-audit.js';
import { type Outcome, VERDICTS, type Verdict } from './outcome.js';

const DURATION_BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** The `reason` label of each cause. Every other cause counts as `facts`. */
const REASON_LABELS: Partial<Record<GapCause, string>> = {
  unconfirmed: 'unconfirmed',
  overload: 'overload',
  timeout: 'timeout',
  'not-synced': 'not_synced',
  error: 'error',
};

/** What gauges read at each scrape. */
export interface Gauged {
  kinds(): readonly KindStatus[];
  isReady(): boolean;
  /** In epoch milliseconds. Undefined until there is a certificate. */
  certificateExpiry(): number | undefined;
  neededMemory?(): number;
}

/** No label takes its value from a request, and only a few namespaces get a label, so the number of series is bounded. */
export class Metrics {
  readonly registry = new Registry();
  readonly badRequests = this.counter('bad_requests_total', 'Requests refused with a 4xx', ['code']);
  readonly probes = this.counter('registry_probes_total', 'Registry probes', ['result']);
  readonly events = this.counter('events_total', 'Findings offered as Events', ['result']);
  readonly policyReloads = this.counter('policy_reloads_total', 'Changes of the policy file', ['result']);
  readonly policyValid = this.gauge('policy_valid', '0 while the policy file is refused and the last good one applies');
  readonly predictions = this.counter('predictions_total', 'What became of admitted certain findings', [
    'check',
    'outcome',
  ]);
  readonly droppedLogLines = this.counter('log_lines_dropped_total', 'Lines that the log could not take', []);
  private readonly stuck = this.gauge(
    'stuck_workloads',
    'Workloads that are stuck now, or will be next time',
    undefined,
    ['when', 'check', 'certainty', 'namespace'],
  );
  private readonly auditedAt = this.gauge('audit_timestamp_seconds', 'When the last background audit ended');
  private readonly reviews = this.counter('reviews_total', 'Admission reviews', ['webhook', 'verdict']);
  private readonly findings = this.counter('findings_total', 'Findings', ['check', 'certainty', 'action']);
  private readonly gaps = this.counter('not_checked_total', 'Reviews that left something unchecked', ['reason']);
  private readonly duration = new Histogram({
    name: 'podflight_review_duration_seconds',
    help: 'Time from receiving a review to its answer',
    labelNames: ['webhook'],
    buckets: DURATION_BUCKETS,
    registers: [this.registry],
  });

  constructor(gauged?: Gauged) {
    this.policyValid.set(1);
    // Start each series at 0. Prometheus shows no increase for a series that first appears with a count.
    for (const webhook of ['validate', 'mutate']) {
      for (const verdict of VERDICTS) this.reviews.inc({ webhook, verdict }, 0);
    }
    for (const reason of ['facts', ...Object.values(REASON_LABELS)]) this.gaps.inc({ reason }, 0);
    for (const code of [401, 403]) this.badRequests.inc({ code }, 0);
    for (const result of ['loaded', 'failed']) this.policyReloads.inc({ result }, 0);
    for (const result of ['written', 'duplicate', 'dropped', 'failed']) this.events.inc({ result }, 0);
    this.gaugeView(() => gauged?.kinds() ?? []);

    this.gauge('memory_needed_bytes', 'The memory limit that the whole view needs, or 0 while it fits', (gauge) =>
      gauge.set(gauged?.neededMemory?.() ?? 0),
    );
    this.gauge('ready', '1 once the view has synced, until shutdown', (gauge) =>
      gauge.set(Number(!!gauged?.isReady())),
    );
    this.gauge('certificate_expiry_timestamp_seconds', 'When the served certificate expires', (gauge) => {
      const expiry = gauged?.certificateExpiry();
      if (expiry === undefined) gauge.remove();
      else gauge.set(expiry / 1000);
    });
  }

  countReview(webhook: Webhook, verdict: Verdict, { findings, gaps }: Outcome, seconds: number): void {
    this.reviews.inc({ webhook, verdict });
    this.duration.observe({ webhook }, seconds);
    for (const { check, certainty, action } of findings) this.findings.inc({ check, certainty, action });
    if (gaps.length > 0)
      for (const reason of new Set(gaps.map(({ cause }) => REASON_LABELS[cause] ?? 'facts'))) this.gaps.inc({ reason });
  }

  /** Replaces the counts of the last background audit. */
  countStuck(counts: readonly StuckCount[]): void {
    this.stuck.reset();
    for (const { labels, workloads } of counts) this.stuck.set(labels, workloads);
    this.auditedAt.setToCurrentTime();
  }

  private gaugeView(kinds: Gauged['kinds']): void {
    const byKind = (name: string, help: string, read: (status: KindStatus) => number | boolean): void => {
      const collect = (gauge: Gauge): void => {
        for (const status of kinds()) gauge.set({ kind: status.kind }, Number(read(status)));
      };
      this.gauge(name, help, collect, ['kind']);
    };
    byKind('view_age_seconds', 'Time since the API server last confirmed the kind', (kind) => kind.ageSeconds);
    byKind('view_stale', '1 while the view of the kind may be behind', (kind) => kind.isStale);
    byKind('view_hidden', '1 while the kind is forbidden or not served', (kind) => kind.isHidden);
    byKind('view_objects', 'Objects in the view', (kind) => kind.objects);
    const relists = this.counter('view_relists_total', 'Full lists after the first', ['kind'], () => {
      relists.reset();
      for (const status of kinds()) relists.inc({ kind: status.kind }, status.relists);
    });
  }

  private counter(name: string, help: string, labelNames: string[], collect?: () => void): Counter {
    return new Counter({ name: `podflight_${name}`, help, labelNames, collect, registers: [this.registry] });
  }

  private gauge(name: string, help: string, read?: (gauge: Gauge) => void, labelNames: string[] = []): Gauge {
    const collect = (): void => read?.(gauge);
    const gauge: Gauge = new Gauge({
      name: `podflight_${name}`,
      help,
      labelNames,
      collect,
      registers: [this.registry],
    });
    return gauge;
  }
}
