import { EventEmitter } from 'node:events';
import type { SessionUpdate } from '@agentclientprotocol/sdk';

/**
 * What an agent's updates tell of its work.
 * `alive`: any update. `acted`: its model said or called something.
 * `answered`: its model called a tool. Text proves less: agents print errors and notes of their own, and streams break off.
 * `stepped`: its last running tool call has ended, so its model is asked next.
 */
export class Progress extends EventEmitter<{ alive: []; acted: []; answered: []; stepped: [] }> {
  readonly #running = new Set<string>();
  #actions = 0;
  #cost: number | undefined;

  get inToolCall(): boolean {
    return this.#running.size > 0;
  }

  get actions(): number {
    return this.#actions;
  }

  /** The agent's running total in US dollars. It says zero for a model whose price it does not know. */
  get cost(): number | undefined {
    return this.#cost || undefined;
  }

  note(update: SessionUpdate): void {
    this.emit('alive');
    const kind = update.sessionUpdate;
    if (kind === 'usage_update' && update.cost?.currency === 'USD') this.#cost = update.cost.amount;
    if (kind === 'tool_call') this.#running.add(update.toolCallId);
    if (kind === 'tool_call') this.emit('answered');
    if (kind === 'tool_call' || kind === 'agent_message_chunk' || kind === 'agent_thought_chunk') {
      this.#actions += 1;
      this.emit('acted');
    }
    if ((kind === 'tool_call' || kind === 'tool_call_update') && hasEnded(update.status)) {
      if (this.#running.delete(update.toolCallId) && !this.inToolCall) this.emit('stepped');
    }
  }
}

export function hasEnded(status: string | null | undefined): boolean {
  return status === 'completed' || status === 'failed';
}
