/**
 * Records of plain JSON values. Checking that a value still matches its record allocates nothing, which makes it far
 * cheaper than a copy; the copy is made from the record, later or never.
 */
import { types } from 'node:util';

const MAX_DEPTH = 64;

/** @type {WeakMap<object, Snapshot>} */
const snapshots = new WeakMap();

/**
 * One object or array of the value.
 * @typedef {object} Node
 * @property {any} source
 * @property {string[] | undefined} keys Undefined for an array.
 * @property {unknown[]} values
 * @property {any} shallow
 * @property {{key: string | number, node: Node}[]} children
 */

export class Snapshot {
  #nodes;
  /** @type {string | undefined} */
  #json;

  /** @param {Node[]} nodes The root is first. */
  constructor(nodes) {
    this.#nodes = nodes;
    /** False if one object occurs twice: `structuredClone` keeps such sharing, and `copy` does not. */
    this.isTree = new Set(nodes.map((node) => node.source)).size === nodes.length;
  }

  /** A fresh deep copy of the value as it was recorded. */
  copy() {
    return copyOf(this.#nodes[0]);
  }

  get json() {
    return (this.#json ??= JSON.stringify(this.copy()));
  }

  isCurrent() {
    return this.#nodes.every(isUnchanged);
  }
}

/**
 * The value as it is now. Undefined for all but plain JSON objects: the host decides about getters, proxies, classes,
 * cycles and the like, and raises its own errors.
 * @param {any} value
 * @returns {Snapshot | undefined}
 */
export function snapshotOf(value) {
  if (typeof value !== 'object' || value === null) return undefined;
  const known = snapshots.get(value);
  if (known?.isCurrent()) return known;
  /** @type {Node[]} */
  const nodes = [];
  if (!record(value, nodes, 0)) return undefined;
  const snapshot = new Snapshot(nodes);
  snapshots.set(value, snapshot);
  return snapshot;
}

/** @param {unknown} value */
function isJsonScalar(value) {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  return typeof value === 'string' || typeof value === 'boolean' || value === null;
}

/** @param {any} source @param {Node[]} nodes @param {number} depth @returns {Node | undefined} */
function record(source, nodes, depth) {
  if (depth > MAX_DEPTH || types.isProxy(source)) return undefined;
  const isArray = Array.isArray(source);
  const prototype = Object.getPrototypeOf(source);
  if (isArray ? prototype !== Array.prototype : prototype !== Object.prototype && prototype !== null) return undefined;
  const keys = Object.keys(source);
  if (Reflect.ownKeys(source).length !== keys.length + Number(isArray)) return undefined;
  if (isArray && (keys.length !== source.length || keys.some((key, index) => key !== String(index)))) return undefined;

  /** @type {Node} */
  const node = { source, keys: isArray ? undefined : keys, values: [], shallow: undefined, children: [] };
  nodes.push(node);
  for (const key of keys) {
    const value = Object.getOwnPropertyDescriptor(source, key)?.value;
    node.values.push(value);
    if (isJsonScalar(value)) continue;
    const child = typeof value === 'object' && record(value, nodes, depth + 1);
    if (!child) return undefined;
    node.children.push({ key: isArray ? Number(key) : key, node: child });
  }
  node.shallow = isArray ? node.values : { ...source };
  return node;
}

/** @param {Node} node */
function isUnchanged({ source, keys, values }) {
  let index = 0;
  if (keys) {
    for (const key in source) {
      if (key !== keys[index] || !Object.is(source[key], values[index++])) return false;
    }
    return index === keys.length;
  }
  for (; index < values.length; index++) if (!Object.is(source[index], values[index])) return false;
  return source.length === index;
}

/** @param {Node} node @returns {any} */
function copyOf({ keys, shallow, children }) {
  const copy = keys ? { ...shallow } : shallow.slice();
  for (const { key, node } of children) copy[key] = copyOf(node);
  return copy;
}
