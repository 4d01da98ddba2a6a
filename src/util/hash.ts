/** A short, stable digest for telling texts apart. Not cryptographic. */
export function shortHash(text: string): string {
  let low = 0x811c9dc5;
  let high = 0x1b873593;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high ^ code, 0x5bd1e995);
    high ^= high >>> 15;
  }
  return inBase36([low >>> 0, high >>> 0]);
}

const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyz';
const DIGITS_PER_WORD = 7;

/** Seven digits for each 32-bit word. `toString(36)` takes longer than hashing a name, as it also handles fractions. */
function inBase36(words: readonly number[]): string {
  const codes: number[] = [];
  for (const word of words) {
    for (let unit = 36 ** (DIGITS_PER_WORD - 1); unit >= 1; unit /= 36)
      codes.push(DIGITS.charCodeAt(Math.floor(word / unit) % 36));
  }
  return String.fromCharCode(...codes);
}
