/** `/bridle`. It is a command and no tool, so the model cannot invoke it. */
import { randomUUID } from 'node:crypto';
import { snapshotOf } from './snapshot.js';
import { statusText } from './status.js';
import { text } from './texts.js';

/** @import { Governor } from './governor.js' */
/** @import { Text } from './service.js' */
/** @import { Tally } from './tally.js' */
/** @import { Context, HostAgent } from './types.js' */

const FORMS = new Set(['continue', 'allow', 'grant', 'off', 'off continue', 'on']);

/**
 * @param {Context} ctx
 * @param {Governor} governor
 */
export function registerCommand(ctx, governor) {
  ctx.commands.register({
    name: 'bridle',
    description: text('description')[governor.language],
    input: { hint: '[continue|allow|grant|off|on]' },
    handler: async (/** @type {{agent: HostAgent, rawInput: string}} */ { agent, rawInput }) => {
      const [tally, form] = [governor.tallyOf(agent), rawInput.trim().toLowerCase().replace(/\s+/g, ' ')];
      const { language } = governor;
      if (!form) return { kind: 'success', text: statusText(await snapshotOf(ctx, governor, agent.id), language) };
      await tally.opening;
      const refusal = refusalOf(form, agent, tally);
      if (refusal) return { kind: 'error', text: text(refusal)[language] };
      const said = await carryOut(form.split(' ')[0], governor, tally);
      if (form !== 'off' && form !== 'on') {
        const content = [{ type: 'text', text: text('goOn')[language] }];
        // The person gave the command, so this is their message. `rpcId` says so in a subagent too.
        const source = { kind: 'user', ...(tally.isSubagent && { rpcId: randomUUID() }) };
        agent.followup({ id: randomUUID(), role: 'user', content, source });
      }
      return { kind: 'success', text: said[language] };
    },
  });
}

/**
 * @param {string} form
 * @param {HostAgent} agent
 * @param {Tally} tally
 */
function refusalOf(form, agent, { tree }) {
  if (!FORMS.has(form)) return 'usage';
  if (form === 'allow' && !tree.journal.stop?.choices.includes(form)) return 'noAllow';
  if (form === 'grant' && !tree.journal.stop?.choices.includes(form)) return 'noGrant';
  return form.endsWith('continue') && agent.status === 'running' && !tree.journal.stop ? 'running' : null;
}

/**
 * @param {string} word
 * @param {Governor} governor
 * @param {Tally} tally
 * @returns {Promise<Text>}
 */
async function carryOut(word, governor, tally) {
  const { journal } = tally.tree;
  const { calls = [], choices = [], rule } = journal.stop ?? {};
  const choice = word === 'continue' ? word : choices.find((offered) => offered === word);
  if (choice) journal.choose(choice);
  switch (word) {
    case 'off':
    case 'on':
      await governor.tell(tally, { type: 'Pause', paused: word === 'off' });
      return text(word);
    case 'allow':
      await governor.tell(tally, { type: 'Allow', keys: calls.map(({ key }) => key) });
      return text(word, { calls: calls.map((call) => `${call.tool} ${call.arguments}`).join('; ') });
    case 'grant':
      await governor.refresh(tally);
      await governor.tell(tally, { type: 'Grant' });
      return text(word, { rule });
    default:
      return text('continue');
  }
}
