/** What the governor itself says to a person. The engine words its own findings. */

/** @import { Text } from './service.js' */
/** @typedef {keyof Text} Language */

export const TEXTS = {
  description: [
    'Show what dsh-bridle sees, go on after a stop, or pause its loop rules',
    '查看 dsh-bridle 的状态、在停止后继续，或暂停循环规则',
  ],
  usage: [
    'Use /bridle, /bridle continue, /bridle allow, /bridle grant, /bridle off or /bridle on.',
    '用法：/bridle、/bridle continue、/bridle allow、/bridle grant、/bridle off 或 /bridle on。',
  ],
  off: [
    'Loop rules are paused for this conversation. The deny list and the budgets stay in force.',
    '已暂停本会话的循环规则。禁用列表和预算仍然有效。',
  ],
  on: ['Loop rules are on for this conversation.', '已开启本会话的循环规则。'],
  continue: ['Going on.', '继续执行。'],
  allow: ['These calls are allowed in this conversation: {calls}', '已在本会话中允许这些调用：{calls}'],
  grant: ['The budget is granted once more: {rule}.', '已再追加一份预算：{rule}。'],
  noAllow: ['No call has been stopped, so there is none to allow.', '当前没有被停止的调用，无需允许。'],
  noGrant: ['No budget has stopped this conversation, so there is none to grant.', '本会话并未因预算而停止，无需追加。'],
  running: ['The agent is still running.', '代理仍在运行。'],
  goOn: ['Continue.', '继续。'],

  heading: ['Loop rules: {rules}; policy {policy}; mode {mode}', '循环规则：{rules}；策略 {policy}；模式 {mode}'],
  rulesOn: ['on', '已开启'],
  rulesPaused: ['paused (/bridle on resumes them)', '已暂停（/bridle on 可恢复）'],
  title: ['{title}:', '{title}：'],
  entry: ['{title}: {value}', '{title}：{value}'],
  cost: ['Cost', '花费'],
  turn: ['This turn', '本轮'],
  stoppedTurn: ['This turn, stopped until you write', '本轮（已停止，等待你的消息）'],
  maxCostPerTurn: ['this turn', '本轮'],
  maxCostPerSession: ['this conversation', '本会话'],
  maxCostPerDay: ['today', '今日'],
  maxToolCallsPerTurn: ['calls', '工具调用'],
  maxStepsPerTurn: ['steps', '步数'],
  maxTokensPerTurn: ['tokens', 'token 数'],
  maxSubagentsPerTurn: ['subagents', '子代理'],
  maxMinutesPerTurn: ['minutes', '用时（分钟）'],
  limited: ['{used} of {limit}', '{used} / {limit}'],
  unlimited: ['{used} (no limit)', '{used}（不限）'],
  stop: ['Stopped by {rule}', '已被 {rule} 停止'],
  looped: ['{times} × {tool} {arguments}', '{tool} {arguments}，共 {times} 次'],
  ways: ['To go on: {commands}', '继续的方式：{commands}'],
  goal: ['The goal is paused, and resumes when you go on.', '目标已暂停，继续后会自动恢复。'],
  withheld: ['Messages kept until you go on: {count}', '继续后将送达的消息：{count} 条'],
  hold: ['A poll with {tool} is held back for {seconds} more seconds.', '{tool} 的轮询已暂缓，还需 {seconds} 秒。'],
  verdicts: ['Recent verdicts', '最近的判定'],
  observed: ['Recent verdicts, not enforced', '最近的判定（未执行）'],
  verdict: ['{action} ({rule}): {reason}', '{action}（{rule}）：{reason}'],
  warn: ['warn', '警告'],
  deny: ['deny', '拒绝'],
  pace: ['pace', '暂缓'],
  retry: ['retry', '重试'],
  wrap_up: ['wrap up', '收尾'],
  stopped: ['stop', '停止'],
  none: ['none', '无'],
  config: ['Config', '设置'],
  store: ['Store', '用量记录'],
  accelerator: ['Accelerator', '加速器'],
  notLoaded: ['not loaded', '未加载'],
  optimisationOn: ['on', '已开启'],
  optimisationOff: ['off', '已关闭'],
  stoodDown: ['stood down', '已自动停用'],

  matchesNothing: ['{label} matches no tool so far. {hint}', '{label} 目前没有匹配任何工具。{hint}'],
  nearMatch: ['Did you mean `{nearest}`?', '是否应为 `{nearest}`？'],
  lateServer: ['If its MCP server has yet to connect, it will apply then.', '如果它的 MCP 服务器尚未连接，连接后即会生效。'],
  matchesNow: ['{label} now matches `{tool}`.', '{label} 现已匹配 `{tool}`。'],

  engine: ['Engine', '引擎'],
  engineRunning: ['running as process {pid}', '正在运行，进程号 {pid}'],
  engineStarting: ['starting', '正在启动'],
  engineDown: ['down, because {cause}. {cure}', '未运行，原因：{cause}。{cure}'],
  restarts: ['; restarts: {restarts}, last because {cause}', '；已重启 {restarts} 次，最近一次的原因：{cause}'],
  cure: [
    'Run `dsh-bridle install` again for this profile and restart the host, or set DSH_BRIDLE_PYTHON to a Python ' +
      'that has the same version of dsh-bridle. `dsh-bridle doctor` checks the result.',
    '请为此 profile 重新运行 `dsh-bridle install` 并重启 DSH，或将 DSH_BRIDLE_PYTHON 设为装有同一版本 dsh-bridle 的 ' +
      'Python。之后可用 `dsh-bridle doctor` 检查。',
  ],
  cannotStart: [
    'The engine cannot start: {cause}. The deny list holds, but loop rules and budgets are off. {cure}',
    '引擎无法启动：{cause}。禁用列表仍然有效，但循环规则和预算已失效。{cure}',
  ],
  restarting: [
    'The engine is being restarted: {cause}. If this goes on, run `dsh-bridle doctor`.',
    '正在重启引擎：{cause}。如果反复出现，请运行 `dsh-bridle doctor`。',
  ],
  recovered: ['The engine is running now.', '引擎已恢复运行。'],
  notSpawned: ['it could not be run ({error})', '无法运行该程序（{error}）'],
  exited: ['it ended with status {status}{lastWords}', '进程已退出，状态码 {status}{lastWords}'],
  killed: ['it ended with {signal}{lastWords}', '进程被 {signal} 终止{lastWords}'],
  otherVersion: ["its version is {version}, and the bundle's is {own}", '其版本为 {version}，而插件的版本为 {own}'],
  silent: ['it gave no answer for {seconds} seconds', '它 {seconds} 秒内没有响应'],
};

/**
 * @param {keyof typeof TEXTS} key
 * @param {Record<string, any>} [values] One that is a `Text` is given in the same language.
 * @returns {Text}
 */
export function text(key, values = {}) {
  const fill = (/** @type {string} */ template, /** @type {Language} */ language) =>
    template.replace(/\{(\w+)\}/g, (_, name) => harmless(String(values[name]?.[language] ?? values[name])));
  return { en: fill(TEXTS[key][0], 'en'), zh: fill(TEXTS[key][1], 'zh') };
}

/**
 * Spells out what could act on a terminal, start a line or turn the text round, as terminal.py does.
 * @param {string} outside
 */
function harmless(outside) {
  return outside.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (symbol) => {
    const code = symbol.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, '0')}` : `\\x${code.padStart(2, '0')}`;
  });
}
