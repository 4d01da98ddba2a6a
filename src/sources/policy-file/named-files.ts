import { readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isMap } from '../../util/json.js';
import { parseDocuments } from '../files/documents.js';

// A `certs.d` holds a folder for each host, and those hold files.
const DEEPEST = 2;

/** The CA files and folders that a policy's text names, whether or not it is valid. */
export function namedFiles(text: string, policyPath: string): string[] {
  const policy = parseDocuments(text, policyPath).documents[0]?.value;
  const registries = isMap(policy) && isMap(policy.facts) ? policy.facts.registries : undefined;
  return (Array.isArray(registries) ? registries.filter(isMap) : [])
    .flatMap(({ caFile, certsDir }) => [caFile, certsDir])
    .flatMap((path) => (typeof path === 'string' ? resolve(dirname(policyPath), path) : []));
}

/** A text that changes whenever the file, or a file below the folder, is written, replaced or removed. */
export function stampOf(path: string, depth = 0): string {
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const names = depth < DEEPEST ? readdirSync(path) : [];
    return names.map((name) => `${name}(${stampOf(join(path, name), depth + 1)})`).join();
  } catch {
    return 'unreadable';
  }
}
