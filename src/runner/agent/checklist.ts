import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { type ChecklistItem, checklistLimits } from '../../domain/status/progress.ts';

const states = new Map<string, ChecklistItem['state']>([
  ['pending', 'pending'],
  ['in_progress', 'doing'],
  ['completed', 'done'],
]);

const todoCall = z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) });

/** OpenCode sends no plan, only the call of its to-do tool. */
function stepsIn(update: SessionUpdate): readonly { content: string; status: string }[] | undefined {
  if (update.sessionUpdate === 'plan') return update.entries;
  if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') return undefined;
  return todoCall.safeParse(update.rawInput).data?.todos;
}

/** Passes an agent's plan on to control, in order. Each plan is whole, so only the newest waits to be sent. */
export class Checklist {
  readonly #send: (items: readonly ChecklistItem[]) => Promise<void>;
  readonly #redact: (text: string) => string;
  #unsent: readonly ChecklistItem[] | undefined;
  #sent: Promise<void> = Promise.resolve();

  constructor(send: (items: readonly ChecklistItem[]) => Promise<void>, redact: (text: string) => string) {
    this.#send = send;
    this.#redact = redact;
  }

  note(update: SessionUpdate): void {
    const steps = stepsIn(update);
    if (!steps) return;
    if (!this.#unsent) this.#sent = this.#sent.then(() => this.#sendNewest());
    // A secret that was cut in two would no longer be recognised.
    this.#unsent = steps.slice(0, checklistLimits.items).flatMap(({ content, status }) => {
      const state = states.get(status);
      return state ? { text: this.#redact(content).slice(0, checklistLimits.characters), state } : [];
    });
  }

  flush(): Promise<void> {
    return this.#sent;
  }

  /** The work goes on without it, and the next plan makes up for one that is lost. */
  async #sendNewest(): Promise<void> {
    const items = this.#unsent ?? [];
    this.#unsent = undefined;
    await this.#send(items).catch(() => undefined);
  }
}
