/** Cordis captures a stack trace ahead of much that it does, in case that fails. Most of the cost is the frames. */

/** Throws the reason to stand down if traces cannot be shortened. */
export function recogniseTraceLimit() {
  if (!Object.getOwnPropertyDescriptor(Error, 'stackTraceLimit')?.writable) throw new Error('Error.stackTraceLimit is frozen');
}

/**
 * Give frames to an error that was made while traces had none.
 * @param {unknown} error
 * @param {Function} below The trace starts with this function's caller.
 */
export function retraced(error, below) {
  if (error instanceof Error && Object.isExtensible(error) && !/\n\s+at /.test(String(error.stack))) {
    Error.captureStackTrace(error, below);
  }
  return error;
}
