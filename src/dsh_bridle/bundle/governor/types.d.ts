/** The engine's answer. See engine/verdicts.py. */
export interface Verdict {
  action: 'warn' | 'deny' | 'wrap_up' | 'stop';
  rule: string;
  message: string;
  reason: string;
  held?: boolean;
  retry_after?: number;
}

/** An engine event, less its agent and its time. See engine/events.py. */
export interface EngineEvent {
  type: string;
  [field: string]: unknown;
}

/** The parts of the host's types that the governor reads. */
export interface HostAgent {
  id: string;
  session: { header?: { origin?: string; parentSession?: string }; ownEvents?: () => { type: string }[] };
}

export interface Block {
  type: string;
  text?: string;
}

export interface Message {
  content: Block[];
  source: { kind: string; rpcId?: unknown };
}

export interface Execution {
  callId: string;
  rootCallId: string;
  name: string;
  arguments: unknown;
  signal: AbortSignal;
  agent?: HostAgent;
  parent?: symbol;
}

export type Context = any;
