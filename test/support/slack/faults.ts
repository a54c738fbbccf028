import { FaultList, type FaultMatch } from '../fault-list.ts';
import type { Events } from './events.ts';
import { type Answer, refusal, type SeenCall } from './web-api.ts';

export interface Match extends FaultMatch<SeenCall> {
  method?: string;
}

/** Matches every message that Steward posts. */
export const posts = { method: 'chat.postMessage' };

/** What can go wrong between a client and Slack. */
export class Faults extends FaultList<SeenCall, Answer, Match> {
  readonly #events: Events;

  constructor(events: Events) {
    super();
    this.#events = events;
  }

  protected isAimedAt({ method }: Match, call: SeenCall) {
    return (method ?? call.method) === call.method;
  }

  override clear() {
    super.clear();
    this.#events.copies = 1;
  }

  /** With none, events are lost while the connection looks sound, as when a second process takes them. */
  deliverEach(copies: number) {
    this.#events.copies = copies;
  }

  /** One of Slack's errors, with nothing stored. */
  fail(match: Match, error: string, more = {}) {
    return this.add(match, { instead: refusal(error, more) });
  }

  answer(match: Match, status: number, body: Answer['body']) {
    return this.add(match, { instead: { status, body } });
  }

  down(match: Match = {}) {
    return this.answer(match, 503, 'Service Unavailable');
  }

  rateLimit(match: Match, { seconds = 1 } = {}) {
    const headers = { 'retry-after': String(seconds) };
    return this.add(match, { instead: { ...refusal('ratelimited'), status: 429, headers } });
  }

  storeThenFail(match: Match) {
    return this.add(match, { after: () => refusal('internal_error') });
  }
}
