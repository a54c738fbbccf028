import { randomUUID } from 'node:crypto';
import { messageOf } from '../../domain/message-of.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Meter, ModelFault, ModelRequest } from '../../domain/usage.ts';
import { type Decision, ruleOn } from '../../policy/decision.ts';
import { type Routing, decisionRouting } from '../../policy/routing.ts';
import type { Overrides } from '../../prompts/facts.ts';
import { isUndecided, type Router } from '../../runner/router.ts';
import { routerQuestion } from '../evals/router-question.ts';
import { situationWith } from '../evals/situation.ts';
import { evalRequest, notYours } from '../evals/try-router.ts';
import { reportedCost } from '../scheduling/spending.ts';
import type { TrialSpending } from './spending.ts';
import type { PreparedCase } from './trial-case.ts';

/** What is tried: a model, by its router, and the prompts. */
export interface Contender {
  readonly router: Router;
  readonly parts: Overrides;
}

export interface CaseTerms {
  readonly repository: RepositoryKey | null;
  readonly spending: TrialSpending;
  /** Milliseconds, as for an Eval. */
  readonly budget: number;
  readonly redact: (text: string) => string;
  readonly cancelled: AbortSignal;
}

export interface Judgement {
  readonly routing: Routing;
  /** The router's own, or why it reached no decision. */
  readonly reason: string;
  readonly milliseconds: number;
  readonly requests: readonly ModelRequest[];
}

/** Neither of the last two says anything of how well the model routes. */
export type CaseOutcome =
  | ({ readonly kind: 'judged' } & Judgement)
  | { readonly kind: 'failed'; readonly reason: string; readonly isLasting: boolean }
  | { readonly kind: 'calledOff' };

/** One try of an Eval, but that the decision is only ruled on and never carried out. */
export async function judgeCase(
  prepared: PreparedCase,
  { router, parts }: Contender,
  { repository, spending, budget, redact, cancelled }: CaseTerms,
): Promise<CaseOutcome> {
  const { message } = prepared;
  const { tickets, returnedBy } = message.facts;
  const situation = await situationWith(
    message,
    tickets.map(({ ticket }) => ticket),
    returnedBy,
  );
  const [stopping, timeUp] = [new AbortController(), AbortSignal.timeout(budget)];
  const signal = AbortSignal.any([cancelled, timeUp, stopping.signal]);
  const ids = new Set<string>();
  const seen: { decision?: Decision; fault?: ModelFault; isCapped?: boolean } = {};
  function fail(fault: ModelFault): void {
    seen.fault ??= fault;
    stopping.abort();
  }
  const meter: Meter = {
    async admit() {
      const cap = await spending.admit(repository);
      seen.isCapped ||= cap !== undefined;
      if (cap) stopping.abort();
      return cap;
    },
    async record(request): Promise<undefined> {
      ids.add(request.id);
      await spending.record(request, repository);
    },
    fault: fail,
  };
  function fetchFailed(error: unknown): never {
    fail({ kind: 'passing', reason: messageOf(error) });
    throw error;
  }
  const view = prepared.view({ signal, fetchFailed });
  const question = routerQuestion({ router, redact }, message, { view, parts, signal }, (proposal) => {
    if (seen.decision) return Promise.resolve(notYours);
    const ruling = ruleOn(proposal, situation);
    if ('decision' in ruling) seen.decision = ruling.decision;
    return Promise.resolve('refusal' in ruling ? ruling.refusal : undefined);
  });

  // An agent outside the gateway asks no meter.
  if (await meter.admit()) return { kind: 'calledOff' };
  const began = performance.now();
  const { cost, error } = await router
    .judge(evalRequest(question, { meter, redact }), signal)
    .then((ended) => ({ ...ended, error: undefined }))
    .catch((error: unknown) => ({ error, cost: undefined }));
  const milliseconds = performance.now() - began;
  if (ids.size === 0 && (!error || isUndecided(error))) await meter.record(reportedCost(randomUUID(), cost));
  const spent = { kind: 'judged', milliseconds, requests: spending.settle(ids) } as const;

  const { decision, fault, isCapped } = seen;
  if (decision) {
    const routing = decisionRouting(
      decision,
      (id) => tickets.find(({ ticket }) => ticket.id === id)?.mandate,
    );
    return { ...spent, routing, reason: decision.reason };
  }
  if (isCapped === true || cancelled.aborted) return { kind: 'calledOff' };
  if (fault) return { kind: 'failed', reason: redact(fault.reason), isLasting: fault.kind === 'lasting' };
  const reason = timeUp.aborted
    ? `It took more than ${budget / 1000} s (budgets.eval).`
    : redact(messageOf(error));
  if (timeUp.aborted || isUndecided(error)) return { ...spent, routing: { decision: 'none' }, reason };
  return { kind: 'failed', reason, isLasting: false };
}
