import type { Doubt } from '../checks/doubt.js';
import type { Certainty, NotChecked } from '../checks/finding.js';
import type { ObjectRef } from '../cluster/facts/meta.js';
import type { GapCause } from '../cluster/gap.js';
import type { Action } from '../policy/decision.js';
import type { FileNote, Position, Report, ReportedFinding } from './report.js';
import { printable } from './wording.js';

export interface JsonFinding extends Position {
  check: string;
  certainty: Certainty;
  /**
   * Why it is only `possible`. The list is empty for a `certain` finding. Every report has it: it is optional only so that
   * programs which build this type themselves still compile.
   */
  doubts?: readonly Doubt[];
  action: Action;
  /** The finding makes the run fail. */
  fails: boolean;
  object: ObjectRef;
  field: string;
  message: string;
  symptom: string;
  fix: string;
  /** Why it has this action. */
  because: string;
  /** The reason of the exception or annotation that excused it. */
  excused?: string;
  /** The overlay or cluster root, where there are several. */
  change?: string;
}

export interface JsonNotChecked extends Omit<NotChecked, 'cause' | 'rootCause'> {
  /** Every report has it. It is optional only so that programs which build this type themselves still compile. */
  cause?: GapCause;
}

/** What `--output json` prints. */
export interface JsonReport {
  version: 1;
  findings: JsonFinding[];
  notChecked: JsonNotChecked[];
  skipped: FileNote[];
  errors: FileNote[];
  summary: Report['counts'] & { failures: number; warnings: number };
}

export function jsonFinding(finding: ReportedFinding): JsonFinding {
  const {
    check,
    certainty,
    action,
    fails,
    object,
    field,
    file,
    line,
    message,
    symptom,
    fix,
    because,
    excused,
    change,
  } = finding;
  return {
    check,
    certainty,
    doubts: finding.doubts,
    action,
    fails,
    object,
    field,
    file,
    line,
    message,
    symptom,
    fix,
    because,
    excused,
    change,
  };
}

export function jsonNotChecked({
  check,
  object,
  file,
  line,
  cause,
  reason,
  flag,
  isChanged,
}: NotChecked): JsonNotChecked {
  return { check, object, file, line, cause, reason, flag, isChanged };
}

const jsonNote = ({ file, line, reason }: FileNote): FileNote => ({ file, line, reason });

export function jsonReport({ findings, notChecked, skipped, errors, counts }: Report): JsonReport {
  const failures = findings.filter(({ fails }) => fails).length;
  return {
    version: 1,
    findings: findings.map(jsonFinding),
    notChecked: notChecked.map(jsonNotChecked),
    skipped: skipped.map(jsonNote),
    errors: errors.map(jsonNote),
    summary: { ...counts, failures, warnings: findings.filter(({ action }) => action !== 'off').length - failures },
  };
}

/** Indented JSON that is also safe to print to a terminal or a CI log. */
export function jsonText(value: unknown): string {
  const text = JSON.stringify(value, null, 2).replace(/[^\n -~]+/g, printable);
  return `${text.replaceAll('##[', '#\\u0023[')}\n`;
}

export function renderJson(report: Report): string {
  return jsonText(jsonReport(report));
}
