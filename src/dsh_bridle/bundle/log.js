/**
 * Tell the user. The host's logger prints nothing under the `sdk` profile, and stdout carries its protocol.
 * @param {string} message
 */
export function log(message) {
  const printable = message.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, ' ');
  console.error(`[dsh-bridle] ${printable}`);
}
