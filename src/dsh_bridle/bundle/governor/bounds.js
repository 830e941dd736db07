/** Keeps each event small and valid UTF-8. What is left out is replaced by its digest, so it still tells calls apart. */
import { createHash, randomUUID } from 'node:crypto';

export const KEPT_END = 16_384; // As in engine/observe/noise.py.
const LONGEST_NAME = 1024;
const DEEPEST = 64;
const ROOM_FOR_ARGUMENTS = 256 * 1024;
const COST_OF_A_VALUE = 16;
const TOO_LARGE = Symbol('too large');

/** @param {string} text */
export function boundedText(text) {
  if (text.length <= 2 * KEPT_END + 100) return text.toWellFormed();
  const middle = digest(text.slice(KEPT_END, -KEPT_END));
  return `${text.slice(0, KEPT_END)} ${middle} ${text.slice(-KEPT_END)}`.toWellFormed();
}

/** @param {unknown} name */
export function boundedName(name) {
  return String(name).slice(0, LONGEST_NAME).toWellFormed();
}

/** @param {unknown} args */
export function boundedArguments(args) {
  try {
    return copy(args, 0, { left: ROOM_FOR_ARGUMENTS });
  } catch {
    return digestOfValue(args);
  }
}

/**
 * @param {unknown} value
 * @param {number} depth
 * @param {{left: number}} room
 * @returns {unknown}
 */
function copy(value, depth, room) {
  const kept = typeof value === 'string' ? boundedText(value) : value;
  room.left -= COST_OF_A_VALUE + (typeof kept === 'string' ? kept.length : 0);
  if (room.left < 0 || depth > DEEPEST) throw TOO_LARGE;
  if (kept === null || typeof kept !== 'object') return kept;
  const inner = (/** @type {unknown} */ item) => copy(item, depth + 1, room);
  if (Array.isArray(kept)) return kept.map(inner);
  return Object.fromEntries(Object.entries(kept).map(([key, item]) => [inner(key), inner(item)]));
}

/** @param {unknown} value */
export function digestOfValue(value) {
  try {
    return digest(JSON.stringify(value));
  } catch {
    return digest(randomUUID()); // What cannot be compared is never called a repeat.
  }
}

/**
 * In letters past `f`, which the engine does not take for noise.
 * @param {string} text
 */
function digest(text) {
  const bytes = createHash('sha256').update(text).digest().subarray(0, 24);
  return String.fromCharCode(...bytes.map((byte) => 0x67 + (byte % 16)));
}
