import { kindOf } from '../cluster/kinds.js';
import { validateFields } from '../kube/schema/validate.js';
import type { KubeObject } from '../kube/types.js';
import { schemaOf } from '../sources/files/kind-schemas.js';
import { fieldOf } from '../sources/files/lines.js';
import { isMap } from '../util/json.js';

const API_VERSION = 'admission.k8s.io/v1';

export type Webhook = 'validate' | 'mutate';

/** The `request` of an AdmissionReview. It may hold a Secret's values: never log it. */
export interface WebhookRequest {
  uid: string;
  operation: string;
  resource?: { group?: string; version?: string; resource?: string };
  subResource?: string;
  namespace?: string;
  name?: string;
  userInfo?: { username?: string; groups?: string[] };
  object?: KubeObject | null;
  oldObject?: KubeObject | null;
  dryRun?: boolean;
}

export interface WebhookResponse {
  uid: string;
  allowed: boolean;
  status?: { code: number; reason: string; message: string };
  warnings?: string[];
  auditAnnotations?: Record<string, string>;
  patch?: string;
  patchType?: 'JSONPatch';
}

/** A request that gets a 4xx. The message never quotes the body. */
export class BadRequest extends Error {
  constructor(
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

const NEEDED_OBJECTS = new Map<unknown, readonly string[]>([
  ['CREATE', ['object']],
  ['UPDATE', ['object', 'oldObject']],
  ['DELETE', []],
  ['CONNECT', []],
]);

const OBJECT_FIELDS = ['object', 'oldObject'] as const;
const TEXT_FIELDS = ['namespace', 'name', 'subResource'];

export function requestOf(body: unknown): WebhookRequest {
  if (!isMap(body) || body.kind !== 'AdmissionReview') throw new BadRequest('the body is not an AdmissionReview');
  if (body.apiVersion !== API_VERSION) throw new BadRequest(`apiVersion must be ${API_VERSION}`);
  const { request } = body;
  if (!isMap(request)) throw new BadRequest('the AdmissionReview has no request');
  if (typeof request.uid !== 'string' || !request.uid) throw new BadRequest('request.uid must be a non-empty string');
  const needed = NEEDED_OBJECTS.get(request.operation);
  if (!needed) throw new BadRequest('request.operation must be CREATE, UPDATE, DELETE or CONNECT');
  for (const field of TEXT_FIELDS) {
    if (typeof (request[field] ?? '') !== 'string') throw new BadRequest(`request.${field} must be a string`);
  }
  if (typeof (request.dryRun ?? false) !== 'boolean') throw new BadRequest('request.dryRun must be true or false');
  if (!isUser(request.userInfo ?? {}))
    throw new BadRequest('request.userInfo must have a username and a list of groups');
  for (const field of OBJECT_FIELDS) {
    const object = request[field];
    if (!object && !needed.includes(field)) continue;
    const isObject = isMap(object) && typeof object.kind === 'string' && isMap(object.metadata ?? {});
    if (!isObject || typeof (object.apiVersion ?? '') !== 'string')
      throw new BadRequest(`request.${field} must be a Kubernetes object`);
  }
  return request as unknown as WebhookRequest;
}

function isUser(user: unknown): boolean {
  if (!isMap(user) || typeof (user.username ?? '') !== 'string') return false;
  const groups = user.groups ?? [];
  return Array.isArray(groups) && groups.every((group) => typeof group === 'string');
}

/**
 * Checks the types of the objects' fields. It runs only after a review has failed, because an API server always sends
 * valid types.
 */
export function refuseMistypedObjects(request: WebhookRequest): void {
  for (const field of OBJECT_FIELDS) {
    const object = request[field];
    const [fieldError] = object ? validateFields(object, schemaOf(kindOf(object))) : [];
    if (fieldError) throw new BadRequest(`request.${field}.${fieldOf(fieldError.path)} ${fieldError.problem}`);
  }
}

export function reviewOf(response: WebhookResponse): object {
  return { apiVersion: API_VERSION, kind: 'AdmissionReview', response };
}
