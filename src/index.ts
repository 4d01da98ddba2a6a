export type { Doubt } from './checks/doubt.js';
export type { Certainty } from './checks/finding.js';
export type { ObjectRef } from './cluster/facts/meta.js';
export type { Action } from './policy/decision.js';
export type { JsonFinding as Finding, JsonNotChecked as NotChecked, JsonReport as Report } from './report/json.js';

export type { CheckSettings as CheckOptions } from './run/check-settings.js';
export { type Checker, type CheckerOptions, check, createChecker, whatIf } from './run/library.js';
export type { WhatIfSettings as WhatIfOptions } from './run/what-if.js';
export { InputError } from './util/errors.js';
export type { JsonWhatIfReport as WhatIfReport } from './what-if/report.js';
