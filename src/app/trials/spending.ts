import { batchesShareOfDay } from '../../domain/batch.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { type Cap, inDollars, type ModelRequest, type Usage } from '../../domain/usage.ts';
import { reachedShareOfDay, type Totals } from '../../ledger/caps.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { roundCost, storeRequest } from '../../ledger/usage.ts';
import { howToPrice } from './words.ts';

/** In US dollars. */
const usualMaxCost = 5;

/** All trials share it. Their requests count towards the day like any other. */
const account = 'trials';

/** Like a batch, a trial leaves the last part of a daily cap to people's own requests. */
export async function dailyCapRefusal(from: Totals, repository?: RepositoryKey): Promise<string | undefined> {
  const reached = await reachedShareOfDay(from, repository);
  if (!reached) return undefined;
  const spent = `Today has cost ${inDollars(reached.spent)} of the daily cap of ${inDollars(reached.limit)}`;
  return `${spent}, and trials stop at ${100 * batchesShareOfDay}% of it. Try tomorrow, or raise budgets.dailyCost.`;
}

/** What one trial spends, and whether it may go on. */
export class TrialSpending {
  readonly #ledger: Ledger;
  readonly #maxCost: number | undefined;
  readonly #requests = new Map<string, ModelRequest>();
  /** Those whose figures are only the gateway's first estimate, which is on the high side. */
  readonly #underWay = new Set<string>();
  /** Why no further request is allowed. */
  refusal: string | undefined;

  /** Like a written cap, a `maxCost` that was given must be able to count. */
  constructor(ledger: Ledger, maxCost: number | undefined) {
    this.#ledger = ledger;
    this.#maxCost = maxCost;
  }

  get limit(): number {
    return this.#maxCost ?? usualMaxCost;
  }

  get usage(): Usage {
    return usageOfRequests([...this.#requests.values()]);
  }

  /** Gives the cap that forbids another request. */
  async admit(repository: RepositoryKey | null): Promise<Cap | undefined> {
    const { db, options } = this.#ledger;
    const reached = await dailyCapRefusal({ ...options, db, now: Date.now() }, repository ?? undefined);
    const settled = usageOfRequests([...this.#requests.values()].filter(({ id }) => !this.#underWay.has(id)));
    if (reached) this.refusal ??= reached;
    else if ((settled.cost ?? 0) >= this.limit)
      this.refusal ??= `It has reached the ${inDollars(this.limit)} that it may cost. Allow more, or take fewer cases.`;
    else if (this.#maxCost !== undefined && settled.unpricedRequests > 0)
      this.refusal ??= `The model's price is unknown, so no limit on cost can hold. ${howToPrice} Or give no limit.`;
    return this.refusal === undefined ? undefined : 'dailyCost';
  }

  async record(request: ModelRequest, repository: RepositoryKey | null): Promise<void> {
    if (request.estimated && this.#requests.get(request.id)?.estimated === false) return;
    this.#requests.set(request.id, request);
    if (request.estimated) this.#underWay.add(request.id);
    else this.#underWay.delete(request.id);
    await this.#ledger.transact((tx) => storeRequest(tx, account, request, repository));
  }

  /** These are over, so an estimate is all that will be known of them. */
  settle(ids: ReadonlySet<string>): ModelRequest[] {
    for (const id of ids) this.#underWay.delete(id);
    return [...ids].flatMap((id) => this.#requests.get(id) ?? []);
  }
}

export function usageOfRequests(requests: readonly ModelRequest[]): Usage {
  const sum = (part: (request: ModelRequest) => number): number =>
    requests.reduce((total, request) => total + part(request), 0);
  const unpriced = sum(({ cost }) => Number(cost === undefined));
  const tokens = {
    input: sum(({ tokens }) => tokens.input),
    output: sum(({ tokens }) => tokens.output),
    cacheRead: sum(({ tokens }) => tokens.cacheRead),
    cacheWrite: sum(({ tokens }) => tokens.cacheWrite),
  };
  return {
    cost: unpriced > 0 && unpriced === requests.length ? null : roundCost(sum(({ cost = 0 }) => cost)),
    tokens: Object.values(tokens).some((count) => count > 0) ? tokens : null,
    requests: requests.length,
    unpricedRequests: unpriced,
    estimatedRequests: sum(({ estimated }) => Number(estimated)),
  };
}
