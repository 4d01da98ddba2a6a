import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from '../../util/errors.js';
import { LARGEST_FILE_BYTES, MIB } from './limits.js';

/** The path that means standard input. */
export const STANDARD_INPUT = '-';
const CHUNK_BYTES = 64 * 1024;

const SYSTEM_ERRORS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
  EISDIR: 'it is a folder, and a file is needed here',
  ELOOP: 'its symbolic links form a loop',
};

export function isManifestName(name: string): boolean {
  return /\.(ya?ml|json)$/i.test(name);
}

/** The path as reports show it. */
export function displayName(path: string): string {
  return path === STANDARD_INPUT ? '<stdin>' : path;
}

/** Whether standard input comes from a pipe or a file, as after `|` or `<`. */
export function isInputPiped(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || stats.isFile();
}

/** Turns a failed file operation into an error that a user can understand. */
export function fileError(error: unknown, file: string): InputError {
  if (error instanceof InputError) return error;
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new InputError(SYSTEM_ERRORS[code] ?? message, { file });
}

/** Reads a path that the user gave, which may be `-` for standard input. Rejects with an InputError. */
export async function readInput(path: string, largestBytes = LARGEST_FILE_BYTES): Promise<string> {
  if (path !== STANDARD_INPUT) return readText(path, largestBytes);
  try {
    return decodeText(await buffer(atMost(process.stdin, largestBytes, displayName(path))));
  } catch (error) {
    throw fileError(error, displayName(path));
  }
}

/** Passes the bytes on, and throws an InputError once there are too many. */
export async function* atMost(
  bytes: AsyncIterable<Buffer>,
  largestBytes: number,
  file: string,
): AsyncGenerator<Buffer> {
  let total = 0;
  for await (const chunk of bytes) {
    total += chunk.length;
    if (total > largestBytes) throw tooLarge(file, largestBytes);
    yield chunk;
  }
}

/** Reads a file or a named pipe. Throws an InputError. */
export function readText(file: string, largestBytes = LARGEST_FILE_BYTES): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    const bytes = readAtMost(descriptor, largestBytes);
    if (!bytes) throw tooLarge(file, largestBytes);
    return decodeText(bytes);
  } catch (error) {
    throw fileError(error, file);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function tooLarge(file: string, largestBytes: number): InputError {
  return new InputError(`it is larger than the limit of ${largestBytes / MIB} MiB`, { file });
}

/** `readFileSync` has no limit, and a pipe or a device has no size that could be checked first. */
function readAtMost(descriptor: number, largestBytes: number): Buffer | undefined {
  const stats = fstatSync(descriptor);
  if (stats.size > largestBytes) return undefined;
  const chunks: Buffer[] = [];
  for (let total = 0; total <= largestBytes; ) {
    const chunk = Buffer.allocUnsafe(Math.max(stats.size - total, 0) || CHUNK_BYTES);
    const length = readSync(descriptor, chunk);
    chunks.push(chunk.subarray(0, length));
    total += length;
    if (length === 0 || (stats.isFile() && total === stats.size)) {
      return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    }
  }
  return undefined;
}

/**
 * Decodes UTF-8, or UTF-16 that starts with a byte order mark, as PowerShell writes it. Like kubectl, it reads a byte
 * that is not UTF-8 as U+FFFD.
 */
export function decodeText(content: Uint8Array): string {
  return legacyHookDecode(content);
}

/** UTF-32, and UTF-16 without its mark, decode with zeros between the letters. A search for words must skip them. */
export function withoutZeros(text: string): string {
  return text.replaceAll('\0', '');
}
