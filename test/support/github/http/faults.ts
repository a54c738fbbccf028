import type { Stored } from '../state/records.ts';
import type { World } from '../state/world.ts';
import { errorAnswer, type Answer } from './answer.ts';
import { LOCKED } from './call.ts';

/** A line of the journal. */
export interface SeenRequest {
  method: string;
  path: string;
  query: Record<string, string>;
  headers: Record<string, string>;
  login?: string;
  /** Parsed, if it was JSON. */
  body?: unknown;
  /** When it arrived, as `Date.now()`. */
  at: number;
  /** Unset until it is answered, and for good if the connection was dropped. */
  status?: number;
  /** Only half of the answer's body was sent. */
  wasCut?: boolean;
  /** Whether it counted against the quota. */
  charged: boolean;
}

function parsed(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

export function seenRequest(
  method: string,
  url: URL,
  headers: Record<string, string>,
  body: Buffer,
): SeenRequest {
  const query = Object.fromEntries(url.searchParams);
  return { method, path: url.pathname, query, headers, body: parsed(body), at: Date.now(), charged: false };
}

/** Which requests a fault strikes. Whatever is left out matches all. */
export interface Match {
  method?: string;
  /** A string must be the end of the path. The query is no part of it. */
  path?: string | RegExp;
  login?: string;
  when?: (request: SeenRequest) => boolean;
  /** Without it, the fault lasts until it is cleared. */
  times?: number;
}

type Hook = (request: SeenRequest) => unknown;

export interface Effect {
  before?: Hook;
  /** Takes the place of handling the request, so nothing is stored. */
  instead?: () => Answer | 'drop';
  lags?: (item: Stored) => boolean;
  pushRefusal?: string;
  after?: Hook;
  rewrite?: (answer: Answer) => Answer;
  wire?: 'drop' | 'cut';
}

export interface Fault {
  /** How many requests it has struck. */
  hits: number;
  clear(): void;
}

function matches({ method, path, login, when }: Match, request: SeenRequest) {
  if (method && method.toUpperCase() !== request.method) return false;
  if (login && login !== request.login) return false;
  if (path && !(typeof path === 'string' ? request.path.endsWith(path) : path.test(request.path)))
    return false;
  return when?.(request) ?? true;
}

export function isWrite({ method, path, query }: SeenRequest) {
  return method === 'GET' ? query.service === 'git-receive-pack' : !/\/(graphql|git-upload-pack)$/.test(path);
}

const RULESET = `error: GH013: Repository rule violations found.
- Commits must have verified signatures.`;

/** What can go wrong between a client and its forge. The scenario driver's own calls are never struck. */
export class Faults {
  readonly #active = new Map<Fault, { match: Match; effect: Effect }>();
  readonly #world?: World;

  constructor(world?: World) {
    this.#world = world;
  }

  #add(match: Match, effect: Effect): Fault {
    const fault = { hits: 0, clear: () => void this.#active.delete(fault) };
    this.#active.set(fault, { match, effect });
    return fault;
  }

  /** For the server: the effects on this request. A fault set after one that turns it away is not used up. */
  strike(request: SeenRequest): Effect[] {
    const effects = [];
    for (const [fault, { match, effect }] of this.#active) {
      if (!matches(match, request)) continue;
      if (++fault.hits >= (match.times ?? Infinity)) fault.clear();
      effects.push(effect);
      if (effect.instead) break;
    }
    return effects;
  }

  clear() {
    this.#active.clear();
  }

  /** Any error, with nothing stored. */
  fail(match: Match, status: number, message: string, headers: Record<string, string> = {}) {
    return this.#add(match, { instead: () => ({ ...errorAnswer(status, message), headers }) });
  }

  /** For a route that the stand-in lacks. */
  answer(match: Match, json: object) {
    return this.#add(match, { instead: () => ({ status: 200, json }) });
  }

  down(match: Match = {}) {
    return this.fail(match, 503, 'Service Unavailable');
  }

  /** Resets the connection, with nothing stored. The port stays bound, so that nobody else can take it. */
  refuse(match: Match = {}) {
    return this.#add(match, { instead: () => 'drop' });
  }

  storeThenFail(match: Match, status = 500) {
    return this.#add(match, { rewrite: () => errorAnswer(status, 'Server Error') });
  }

  storeThenDrop(match: Match) {
    return this.#add(match, { wire: 'drop' });
  }

  /** Sends the headers and half of the body. */
  cutBody(match: Match) {
    return this.#add(match, { wire: 'cut' });
  }

  /** The secondary rate limit. */
  retryAfter(match: Match, { seconds = 1, status = 403 } = {}) {
    return this.fail(match, status, 'You have exceeded a secondary rate limit.', {
      'retry-after': `${seconds}`,
    });
  }

  /** The primary rate limit. It lifts at the reset time that it announces. */
  rateLimit(match: Match = {}, { seconds = 1, status = 403 } = {}) {
    const reset = Math.ceil(Date.now() / 1000) + seconds;
    const when = (request: SeenRequest) => request.at < reset * 1000 && matches(match, request);
    return this.fail({ when, times: match.times }, status, 'API rate limit exceeded.', {
      'x-ratelimit-remaining': '0',
      'x-ratelimit-used': '5000',
      'x-ratelimit-reset': `${reset}`,
    });
  }

  /** Lists leave out items stored from now on: each for `ms`, or all until the fault is cleared. */
  lag(match: Match = {}, { ms = Infinity } = {}) {
    const start = performance.now();
    const lags = ({ storedAt }: Stored) => storedAt >= start && performance.now() - storedAt < ms;
    return this.#add({ method: 'GET', ...match }, { lags });
  }

  since(reading: World['since']) {
    this.#world.since = reading;
  }

  /** What a fine-grained personal token gets. */
  forbidCheckRuns(match: Match = {}) {
    return this.fail(
      { path: /\/check-runs/, ...match },
      403,
      'Resource not accessible by personal access token',
    );
  }

  /** A fine-grained token of an outside collaborator: the account may push, and the token only reads. */
  readOnlyToken(match: Match = {}) {
    const when = (request: SeenRequest) => isWrite(request) && matches(match, request);
    return this.fail({ when }, 403, 'Resource not accessible by personal access token');
  }

  /** A token that is not authorised for the organisation's single sign-on. */
  requireSignOn(link: string, match: Match = {}) {
    const message = 'Resource protected by organization SAML enforcement.';
    const headers = { 'x-github-sso': `required; url=${link}` };
    return this.fail({ path: /^\/(repos|repositories|orgs)\//, ...match }, 403, message, headers);
  }

  /** The refusal of a locked thread. A real lock does not stop an account that may write. */
  locked(match: Match = {}) {
    return this.fail({ method: 'POST', path: /\/(comments|replies|reviews)$/, ...match }, 403, LOCKED);
  }

  rejectPush(words = RULESET, match: Match = {}) {
    // Before a large push git sends an empty one, which must not use the fault up.
    const when = (request: SeenRequest) =>
      request.headers['content-length'] !== '4' && matches(match, request);
    return this.#add({ path: '/git-receive-pack', when, times: match.times }, { pushRefusal: words });
  }

  /** Changes the JSON of a successful answer, after the check against the schema. */
  rewrite<Json>(match: Match, change: (json: Json) => unknown) {
    const rewrite = (answer: Answer) =>
      answer.status < 300 && answer.json ? { ...answer, json: change(answer.json as Json) } : answer;
    return this.#add(match, { rewrite });
  }

  addHeaders(match: Match, headers: Record<string, string>) {
    return this.#add(match, {
      rewrite: (answer) => ({ ...answer, headers: { ...answer.headers, ...headers } }),
    });
  }

  /** Puts a bad item at the start of a list. */
  malformedItem(match: Match, item: unknown = { id: 'malformed', user: 7 }) {
    return this.rewrite({ method: 'GET', ...match }, (json) =>
      Array.isArray(json) ? [item, ...json] : json,
    );
  }

  /** Awaits the hook before the request is handled. */
  before(match: Match, hook: Hook) {
    return this.#add(match, { before: hook });
  }

  /** Awaits the hook when the request is stored but not yet answered. */
  afterStore(match: Match, hook: Hook) {
    return this.#add(match, { after: hook });
  }
}
