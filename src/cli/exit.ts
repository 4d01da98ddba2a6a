import type { Report } from '../report/report.js';
import { hasFailures } from '../report/report.js';

export const EXIT = { passed: 0, failed: 1, couldNotRun: 2 } as const;

export function exitStatusOf(report: Report): number {
  if (report.errors.length > 0) return EXIT.couldNotRun;
  return hasFailures(report) ? EXIT.failed : EXIT.passed;
}
