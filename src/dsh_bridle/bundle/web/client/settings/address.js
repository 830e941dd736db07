/**
 * The one part of a notification's address that is no secret, such as `ntfys`. It is empty if there is none.
 * @param {unknown} address
 */
export function serviceOf(address) {
  return /^[a-z][\w+.-]{0,20}(?=:\/\/)/i.exec(String(address))?.[0] ?? '';
}
