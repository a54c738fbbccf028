import type { Events } from './events.ts';
import { type Answer, refusal, type SeenRequest } from './rest.ts';
import type { World } from './world.ts';

/** Which requests a fault strikes. Whatever is left out matches all. */
export interface Match {
  /** The end of the path. */
  path?: string;
  when?: (request: SeenRequest) => boolean;
  /** Without it, the fault lasts until it is cleared. */
  times?: number;
}

export interface Fault {
  /** How many requests it has struck. */
  hits: number;
  clear(): void;
}

interface Effect {
  /** Takes the place of handling the request, so nothing is stored. */
  instead?: Answer;
  after?: (answer: Answer, request: SeenRequest) => Answer | 'drop' | Promise<Answer>;
}

/** Matches every reply that Steward sends. */
export const sends = { path: '/reply' };
export const discovery = { path: '/callback/ws/endpoint' };

/** What can go wrong between a client and Feishu. The driver's own calls are never struck. */
export class Faults {
  readonly #active = new Map<Fault, { match: Match; effect: Effect }>();
  readonly #world: World;
  readonly #events: Events;

  constructor(world: World, events: Events) {
    this.#world = world;
    this.#events = events;
  }

  #add(match: Match, effect: Effect): Fault {
    const fault = { hits: 0, clear: () => void this.#active.delete(fault) };
    this.#active.set(fault, { match, effect });
    return fault;
  }

  /** For the server: the effect of the first fault that matches. */
  strike(request: SeenRequest): Effect {
    for (const [fault, { match, effect }] of this.#active) {
      if (!request.path.endsWith(match.path ?? '') || match.when?.(request) === false) continue;
      if (++fault.hits >= (match.times ?? Infinity)) fault.clear();
      return effect;
    }
    return {};
  }

  clear() {
    this.#active.clear();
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
    return this.#add(match, { instead: refusal(code, message, status) });
  }

  down(match: Match = {}) {
    return this.#add(match, { instead: { status: 503, json: 'Service Unavailable' } });
  }

  rateLimit(match: Match, { seconds = 1 } = {}) {
    const headers = { 'x-ogw-ratelimit-reset': String(seconds) };
    return this.#add(match, {
      instead: { ...refusal(99991400, 'request trigger frequency limit', 429), headers },
    });
  }

  /** The tenant's calls for this month are used up. Signing in and the long connection do not count. */
  spendQuota() {
    const when = ({ path }: SeenRequest) => /^\/open-apis\/(?!auth)/.test(path);
    return this.fail({ when }, 99991403, 'Too many requests', 429);
  }

  storeThenFail(match: Match) {
    return this.#add(match, { after: () => refusal(2200, 'Internal Error', 500) });
  }

  storeThenDrop(match: Match) {
    return this.#add(match, { after: () => 'drop' });
  }

  /** Awaits the hook when the request is stored but not yet answered. */
  afterStore(match: Match, hook: (request: SeenRequest) => unknown) {
    const after = async (answer: Answer, request: SeenRequest) => {
      await hook(request);
      return answer;
    };
    return this.#add(match, { after });
  }
}
