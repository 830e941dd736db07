/** The messages that came to an agent during a stop. The host drops the input of a step that fails. */
import { parsed } from './journal.js';

/** @import { Message } from './types.js' */

const PREFIX = 'withheld:';
const MOST = 256;
const TIMES = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

export class Withheld {
  /** @type {Map<string, Message>} */
  #messages = new Map();
  #keep;

  /** @param {import('./tally.js').Keep} keep */
  constructor(keep) {
    this.#keep = keep;
  }

  get messages() {
    return [...this.#messages.values()];
  }

  /** @param {Record<string, string>} records */
  takeUp(records) {
    for (const [name, body] of Object.entries(records)) {
      const message = name.startsWith(PREFIX) && parsed(body);
      if (message?.id) this.#messages.set(message.id, message);
    }
  }

  /**
   * A schedule that runs all night leaves only its latest reminder, so it pushes nothing else out.
   * @param {Message} message
   * @param {boolean} [recurs] As the engine says.
   */
  add(message, recurs) {
    const wanted = gist(message, recurs);
    const earlier = this.messages.find((other) => gist(other, recurs) === wanted);
    if (earlier || this.#messages.size >= MOST) this.remove((earlier ?? this.messages[0]).id);
    this.#messages.set(message.id, message);
    this.#keep(PREFIX + message.id, JSON.stringify(message));
  }

  /** @param {string} id */
  remove(id) {
    if (this.#messages.delete(id)) this.#keep(PREFIX + id, null);
  }
}

/**
 * @param {Message} message
 * @param {boolean} [recurs]
 */
function gist({ source, content }, recurs) {
  const whole = JSON.stringify([source, content]);
  return recurs ? whole.replace(TIMES, '') : whole;
}
