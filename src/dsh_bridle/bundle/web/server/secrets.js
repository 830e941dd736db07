/** The addresses in `notify` hold secrets, so the page gets a stand-in for each: its service and a fingerprint. */
import { createHmac, randomBytes } from 'node:crypto';
import { serviceOf } from '../client/settings/address.js';
import { Refusal } from './refusal.js';

const KEY = randomBytes(16);

/** @param {unknown} address */
export function standIn(address) {
  return { service: serviceOf(address), kept: createHmac('sha256', KEY).update(JSON.stringify(address)).digest('hex') };
}

/**
 * @param {unknown[]} edited New addresses, and stand-ins of saved ones.
 * @param {unknown[]} saved
 */
export function restored(edited, saved) {
  return edited.map((/** @type {any} */ item) => {
    if (typeof item === 'string') return item;
    const address = saved.find((candidate) => standIn(candidate).kept === item?.kept);
    if (address === undefined) throw new Refusal('outdated');
    return address;
  });
}
