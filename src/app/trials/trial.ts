import pLimit from 'p-limit';
import { messageOf } from '../../domain/message-of.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { isoTime } from '../../domain/time.ts';
import type { Usage } from '../../domain/usage.ts';
import { budgetsFor } from '../../ledger/budgets.ts';
import { isRateLimit } from '../../platforms/source-error.ts';
import type { Router } from '../../runner/router.ts';
import type { AppContext } from '../context.ts';
import { mayPass } from '../failures.ts';
import { type Contender, judgeCase, type Judgement } from './judge-case.ts';
import type { TrialPlan } from './plan-trial.ts';
import { type CaseChange, type CaseResult, changesIn, type Score, scoreResults } from './score.ts';
import { TrialSpending } from './spending.ts';
import type { PreparedCase, TrialCase } from './trial-case.ts';

const failuresBeforeStop = 3;

/** The routers of one trial, by a case's repository. */
export interface TrialRouters {
  /** Null where the agent chooses. */
  readonly models: readonly (string | null)[];
  readonly atOnce: number;
  of(repository: RepositoryKey | null, side: 'tried' | 'inForce'): Promise<Router>;
  close(): Promise<void>;
}

/** Its own usage is all that it has spent, on cases that were cut short too. */
export interface TrialReport extends Usage {
  readonly id: string;
  /** `stopped`: some cases were never judged, for the `reason`. */
  readonly state: 'running' | 'finished' | 'stopped';
  readonly reason: string | null;
  readonly cases: 'builtIn' | 'past';
  readonly models: readonly (string | null)[];
  readonly promptRevision: number;
  /** The names of the parts that were given as drafts. */
  readonly drafts: string[];
  readonly startedAt: string;
  readonly seconds: number;
  readonly maxCost: number;
  readonly total: number;
  /** Those that are judged or skipped. */
  readonly done: number;
  readonly score: Score;
  readonly inForce: Score | null;
  readonly changes: CaseChange[];
  readonly skipped: { readonly case: string; readonly url: string | null; readonly reason: string }[];
}

type TrialHost = Pick<AppContext, 'ledger' | 'redact'>;

/** One run of `steward eval`. It begins when it is made, and all that it writes is what it spends. */
export class Trial {
  readonly id: string;
  /** Never rejects. */
  readonly ended: Promise<void>;
  readonly #host: TrialHost;
  readonly #plan: TrialPlan;
  readonly #routers: TrialRouters;
  readonly #spending: TrialSpending;
  readonly #results = new Map<TrialCase, CaseResult>();
  readonly #skipped: TrialReport['skipped'] = [];
  readonly #stopping = new AbortController();
  readonly #startedAt = Date.now();
  #endedAt: number | undefined;
  #stoppedFor: string | undefined;
  #failures = 0;

  constructor(id: string, host: TrialHost, plan: TrialPlan, routers: TrialRouters) {
    this.id = id;
    this.#host = host;
    this.#plan = plan;
    this.#routers = routers;
    this.#spending = new TrialSpending(host.ledger, plan.request.maxCost);
    this.ended = this.#run();
  }

  get isRunning(): boolean {
    return this.#endedAt === undefined;
  }

  stop(reason: string): void {
    this.#stoppedFor ??= this.#host.redact(reason);
    this.#stopping.abort();
  }

  report(): TrialReport {
    const { request, revision, cases } = this.#plan;
    const results = cases.flatMap((each) => this.#results.get(each) ?? []);
    const done = results.length + this.#skipped.length;
    const reason = this.isRunning ? undefined : this.#whyIncomplete(done);
    return {
      id: this.id,
      state: this.isRunning ? 'running' : reason === undefined ? 'finished' : 'stopped',
      reason: reason ?? null,
      ...{ cases: request.cases, models: this.#routers.models, promptRevision: revision },
      drafts: Object.keys(request.drafts ?? {}),
      startedAt: isoTime(this.#startedAt),
      seconds: ((this.#endedAt ?? Date.now()) - this.#startedAt) / 1000,
      ...{ ...this.#spending.usage, maxCost: this.#spending.limit, total: cases.length, done },
      score: scoreResults(results, 'tried'),
      inForce: request.compare ? scoreResults(results, 'inForce') : null,
      changes: changesIn(results),
      skipped: [...this.#skipped],
    };
  }

  /** A past request whose thread is gone can never be judged, so that alone leaves a trial complete. */
  #whyIncomplete(done: number): string | undefined {
    if (done < this.#plan.cases.length)
      return this.#stoppedFor ?? this.#spending.refusal ?? 'It was stopped.';
    if (this.#failures > 0) return this.#stoppedFor ?? 'Some cases failed, and may work on another run.';
    return this.#results.size === 0 ? 'No case could be read.' : undefined;
  }

  async #run(): Promise<void> {
    const inTurn = pLimit(this.#routers.atOnce);
    await Promise.all(
      this.#plan.cases.map((each) =>
        inTurn(() => this.#take(each).catch((error: unknown) => this.stop(messageOf(error)))),
      ),
    );
    await Promise.allSettled([this.#routers.close(), this.#plan.close()]);
    this.#endedAt = Date.now();
  }

  async #take(each: TrialCase): Promise<void> {
    if (this.#stopping.signal.aborted || this.#spending.refusal !== undefined) return;
    const prepared = await each.prepare().catch((error: unknown) => this.#skipUnread(each, error));
    if (!prepared) return;
    const { parts, partsInForce, request } = this.#plan;
    const judge = async (side: 'tried' | 'inForce'): Promise<Judgement | undefined> =>
      this.#judge(each, prepared, {
        router: await this.#routers.of(each.repository, side),
        parts: side === 'tried' ? parts : partsInForce,
      });
    const tried = await judge('tried');
    const inForce = tried && request.compare ? await judge('inForce') : undefined;
    if (tried && (inForce || !request.compare))
      this.#results.set(each, { case: each, expected: prepared.expected, tried, inForce });
  }

  async #judge(
    each: TrialCase,
    prepared: PreparedCase,
    contender: Contender,
  ): Promise<Judgement | undefined> {
    const { ledger, redact } = this.#host;
    const { repository } = each;
    const { eval: budget } = await budgetsFor({ ...ledger.options, db: ledger.db }, repository);
    const terms = { repository, budget, redact, spending: this.#spending, cancelled: this.#stopping.signal };
    const outcome = await judgeCase(prepared, contender, terms);
    if (outcome.kind !== 'failed') return outcome.kind === 'judged' ? outcome : undefined;
    this.#skip(each, outcome.reason);
    this.#countFailure(`The router failed: ${outcome.reason}`, outcome.isLasting);
    return undefined;
  }

  /** While a forge is down, the few cases that were read must not pass for the whole trial. */
  #skipUnread(each: TrialCase, error: unknown): undefined {
    this.#skip(each, messageOf(error));
    if (mayPass(error))
      this.#countFailure(`A thread could not be read: ${messageOf(error)}`, isRateLimit(error));
    return undefined;
  }

  #countFailure(reason: string, isLasting: boolean): void {
    this.#failures += 1;
    if (isLasting || this.#failures >= failuresBeforeStop) this.stop(reason);
  }

  #skip({ id, url }: TrialCase, reason: string): void {
    this.#skipped.push({ case: id, url, reason: this.#host.redact(reason) });
  }
}
