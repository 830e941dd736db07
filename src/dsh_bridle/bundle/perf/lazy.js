/**
 * Make `target[key]` a property that is computed when first read, and is an ordinary one from then on.
 * It keeps its place among the keys, and still works once `target` is frozen or sealed.
 * @param {any} target
 * @param {string} key
 * @param {() => unknown} compute
 */
export function defineLazy(target, key, compute) {
  /** @type {(() => unknown) | undefined} */
  let pending = compute;
  /** @type {unknown} */
  let value;

  /** @param {object} holder @param {unknown} settled */
  const store = (holder, settled) =>
    Reflect.defineProperty(holder, key, { value: settled, writable: true, enumerable: true, configurable: true });

  function get() {
    if (pending) {
      value = pending();
      pending = undefined;
      if (Object.getOwnPropertyDescriptor(target, key)?.get === get) store(target, value);
    }
    return value;
  }

  /** @this {object} @param {unknown} written */
  function set(written) {
    if (store(this, written)) return;
    if (Object.isFrozen(this)) throw new TypeError(`Cannot assign to read only property '${key}' of object '#<Object>'`);
    pending = undefined;
    value = written;
  }

  Object.defineProperty(target, key, { get, set, enumerable: true, configurable: true });
}
