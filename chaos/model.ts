import { setTimeout as sleep } from 'node:timers/promises';
import { AgentGone, type ScriptedTurn } from '../test/support/agent/index.ts';
import { type ScriptedModel, startScriptedModel, type Step } from '../test/support/model/index.ts';
import { acceptance } from '../test/support/parts.ts';
import type { Moments } from './moments.ts';
import { note } from './report.ts';
import { ticketOf } from './worker.ts';

const key = 'the-key-that-no-agent-may-see';

/** US dollars a million tokens. */
export const price = { input: 1, output: 2, cacheRead: 0.5 };

/** One answer that the provider charged for. */
export interface Bill {
  /** Its number, which it states as its count of output tokens. So each record shows which answer it is of. */
  readonly number: number;
  readonly at: number;
  /** Absent for the router's. */
  readonly turn?: ScriptedTurn;
}

/** The provider that the direct router and the workers reach through the gateways. */
export class Model {
  readonly env = { MODEL_API_KEY: key };
  readonly bills: Bill[] = [];
  readonly refused = { router: 0, worker: 0 };
  isDown = false;
  readonly #turns: ScriptedTurn[] = [];
  #provider: ScriptedModel;

  /** Steward takes the scripted agent for OpenCode, since a custom agent stays outside the gateway. */
  get settings() {
    return {
      agent: { ...this.#provider.settings, price, env: ['MODEL_API_KEY'] },
      router: { use: 'direct' },
    };
  }

  async start(moments: Moments) {
    const down = (role: 'router' | 'worker'): Step[] => {
      this.refused[role] += 1;
      return Array(2).fill({ fail: 503, message: 'Down for repairs' });
    };
    const bill = (turn?: ScriptedTurn) =>
      this.bills.push({ number: this.bills.length + 1, at: Date.now(), turn });
    this.#provider = await startScriptedModel(
      {
        router: async ({ prompt, results }) => {
          for (const refusal of results) note(`The router was told: ${refusal}`, { quietly: true });
          if (this.isDown) return down('router');
          const outputTokens = bill();
          await moments.reach('eval');
          // It accepts, unless a ticket holds the message and it may only leave it be.
          return [
            { ...acceptance, planFirst: prompt.includes('show me a plan first') },
            { decision: 'ignore', reason: 'It calls nothing off.' },
          ].map((input) => ({ tool: 'decide', input, outputTokens }));
        },
        worker: ({ prompt }) => {
          if (this.isDown) return down('worker');
          const turn = this.#turns[Number(prompt)];
          // The pause lets the gateway record its estimate.
          const halfway = () =>
            sleep(moments.awaited === 'answer' ? 300 : 0).then(() => moments.reach('answer', turn));
          return [{ say: 'Go on.', outputTokens: bill(turn), halfway }];
        },
      },
      { key },
    );
  }

  /** One request from inside the worker's sandbox. Without an answer its turn fails, as a real agent's does. */
  async consult(turn: ScriptedTurn) {
    if (JSON.stringify(turn.env).includes(key))
      throw new Error(`${ticketOf(turn)} was given the model's key.`);
    const { ok, text } = await turn.askModel(String(this.#turns.push(turn) - 1));
    if (ok) return;
    turn.fail(text);
    throw new AgentGone(text);
  }

  close() {
    return this.#provider?.close();
  }
}
