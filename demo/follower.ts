import { setTimeout as sleep } from 'node:timers/promises';
import { type Chain, queryDecisions } from '../src/app/queries/index.ts';
import { isRunning } from '../src/config/state-lock.ts';
import { detail, quote } from './narrator.ts';
import type { DemoSet } from './set.ts';

const told: Chain['timeline'][number]['kind'][] = [
  'prepared',
  'reported',
  'inspected',
  'checked',
  'published',
];
const timeoutMs = 10 * 60_000;

/** Tells what really happens, from Steward's ledger and from the forge. */
export class Follower {
  readonly #set: DemoSet;
  readonly #quoted = new Map<string, string>();
  #events = 0;

  constructor(set: DemoSet) {
    this.#set = set;
  }

  /** Waits until the ticket is so and its replies are out. A real model may go another way, which ends the story. */
  async until(what: string, isSo: (ticket: Chain) => boolean): Promise<Chain> {
    const { steward } = this.#set;
    for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(100)) {
      const { problems } = await steward.status();
      const [decision] = (await queryDecisions(await steward.db(), { limit: 1 })).items;
      const ticket = decision?.ticket ? await steward.ticket(decision.ticket) : undefined;
      if (ticket) this.#tellEvents(ticket);
      await this.#quoteReplies();
      if (ticket?.replies.every(({ state }) => state !== 'pending')) {
        if (isSo(ticket)) return ticket;
        if (['ended', 'question', 'blocked', 'failed'].includes(ticket.stage))
          throw new Error(`Waited for ${what}, but the ticket's stage is ${ticket.outcome ?? ticket.stage}.`);
      }
      if (!isRunning(steward.stateDir))
        throw new Error(`Steward has stopped. It printed:\n${steward.output}`);
      if (problems.length > 0) throw new Error(problems.map(({ message }) => message).join('\n'));
      if (decision && !ticket) throw new Error(`The router opened no ticket: ${decision.reason}`);
    }
    throw new Error(`Waited ten minutes for ${what}.`);
  }

  #tellEvents({ timeline }: Chain) {
    for (const { kind, headline } of timeline.slice(this.#events)) if (told.includes(kind)) detail(headline);
    this.#events = timeline.length;
  }

  async #quoteReplies() {
    for (const { number, url, text } of await this.#set.forge.replies()) {
      const earlier = this.#quoted.get(url);
      if (earlier === undefined) quote(`steward-bot, on #${number}`, text);
      else if (earlier !== text)
        quote(`steward-bot edits its status on #${number}`, text.split('\n---\n').at(-1));
      this.#quoted.set(url, text);
    }
  }
}
