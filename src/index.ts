export type { Doubt } from './checks/doubt.js';
export type { Certainty } from './checks/finding.js';
export type { ObjectRef } from './cluster/facts/meta.js';
export type { Action } from './policy/decision.js';
export type { JsonFinding as Finding, JsonNotChecked as NotChecked, JsonReport as Report } from './report/json.js';

export type { CheckSettings as CheckOptions } from './run/check-settings.js';
export { type Checker, type CheckerOptions, check, createChecker } from './run/library.js';
export { InputError } from './util/errors.js';
