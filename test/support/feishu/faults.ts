import { FaultList, type FaultMatch } from '../fault-list.ts';
import type { Events } from './events.ts';
import { type Answer, refusal, type SeenRequest } from './rest.ts';
import type { World } from './world.ts';

export interface Match extends FaultMatch<SeenRequest> {
  /** The end of the path. */
  path?: string;
}

/** Matches every reply that Steward sends. */
export const sends = { path: '/reply' };
export const discovery = { path: '/callback/ws/endpoint' };

/** What can go wrong between a client and Feishu. */
export class Faults extends FaultList<SeenRequest, Answer, Match> {
  readonly #world: World;
  readonly #events: Events;

  constructor(world: World, events: Events) {
    super();
    this.#world = world;
    this.#events = events;
  }

  protected isAimedAt({ path = '' }: Match, request: SeenRequest) {
    return request.path.endsWith(path);
  }

  override clear() {
    super.clear();
    this.#events.copies = 1;
  }

  deliverTwice() {
    this.#events.copies = 2;
  }

  /** Events are lost while the connection looks sound, as when a second process takes them. */
  loseEvents() {
    this.#events.copies = 0;
  }

  /** The client may connect again at once, unless `down(discovery)` keeps it away. */
  dropConnection() {
    this.#events.drop();
  }

  expireTokens() {
    this.#world.tokens.clear();
  }

  /** One of Feishu's error codes, with nothing stored. */
  fail(match: Match, code: number, message: string, status = 400) {
    return this.add(match, { instead: refusal(code, message, status) });
  }

  down(match: Match = {}) {
    return this.add(match, { instead: { status: 503, json: 'Service Unavailable' } });
  }

  rateLimit(match: Match, { seconds = 1 } = {}) {
    const headers = { 'x-ogw-ratelimit-reset': String(seconds) };
    return this.add(match, {
      instead: { ...refusal(99991400, 'request trigger frequency limit', 429), headers },
    });
  }

  /** The tenant's calls for this month are used up. Signing in and the long connection do not count. */
  spendQuota() {
    const when = ({ path }: SeenRequest) => /^\/open-apis\/(?!auth)/.test(path);
    return this.fail({ when }, 99991403, 'Too many requests', 429);
  }

  storeThenFail(match: Match) {
    return this.add(match, { after: () => refusal(2200, 'Internal Error', 500) });
  }
}
