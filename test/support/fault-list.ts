export interface Fault {
  /** How many requests it has struck. */
  hits: number;
  clear(): void;
}

/** Which requests a fault strikes. Whatever is left out matches all. */
export interface FaultMatch<Request> {
  when?: (request: Request) => boolean;
  /** Without it, the fault lasts until it is cleared. */
  times?: number;
}

export interface Effect<Request, Answer> {
  /** Takes the place of handling the request, so nothing is stored. */
  instead?: Answer;
  after?: (answer: Answer, request: Request) => Answer | 'drop' | Promise<Answer>;
}

/** The faults that every chat's stand-in has. The driver's own calls are never struck. */
export abstract class FaultList<Request, Answer, Match extends FaultMatch<Request>> {
  readonly #active = new Map<Fault, { match: Match; effect: Effect<Request, Answer> }>();

  protected abstract isAimedAt(match: Match, request: Request): boolean;

  protected add(match: Match, effect: Effect<Request, Answer>): Fault {
    const fault = { hits: 0, clear: () => void this.#active.delete(fault) };
    this.#active.set(fault, { match, effect });
    return fault;
  }

  /** For the server: the answer that `handle` gives, under the first fault that matches. */
  async strike(request: Request, handle: () => Answer): Promise<Answer | 'drop'> {
    for (const [fault, { match, effect }] of this.#active) {
      if (!this.isAimedAt(match, request) || match.when?.(request) === false) continue;
      if (++fault.hits >= (match.times ?? Infinity)) fault.clear();
      const answer = effect.instead ?? handle();
      return (await effect.after?.(answer, request)) ?? answer;
    }
    return handle();
  }

  clear() {
    this.#active.clear();
  }

  storeThenDrop(match: Match) {
    return this.add(match, { after: () => 'drop' });
  }

  /** Awaits the hook when the request is stored but not yet answered. */
  afterStore(match: Match, hook: (request: Request) => unknown) {
    const after = async (answer: Answer, request: Request) => {
      await hook(request);
      return answer;
    };
    return this.add(match, { after });
  }
}
