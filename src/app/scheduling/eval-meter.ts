import { randomUUID } from 'node:crypto';
import { noAnswerWithin } from '../../domain/outage.ts';
import type { Cap, Meter, ModelFault, ModelRequest } from '../../domain/usage.ts';
import { budgetsFor } from '../../ledger/budgets.ts';
import { type EvalRow, readEval } from '../../ledger/evals.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { evalAccount } from '../../ledger/usage.ts';
import type { AppContext } from '../context.ts';
import { evalCaller } from './callers.ts';
import { endOutage, mayCallModel, noteAnswer, noteFault } from './outages.ts';
import { admitEvalRequest, holdEvalAtCap, recordEvalRequest, reportedCost } from './spending.ts';
import { parkEval } from './waiting-evals.ts';

const modelIsDown = 'It waits for the model, which is down or limiting.';

/** Whether an Eval may call the router now. If not, it waits. */
export async function admitEval(tx: Tx, id: number): Promise<boolean> {
  const row = await readEval(tx.db, id);
  if (row.state !== 'pending' || row.waits_for || (await holdEvalAtCap(tx, row))) return false;
  if (await mayCallModel(tx, await evalCaller(tx, id))) return true;
  await parkEval(tx, row, 'model', modelIsDown);
  return false;
}

/** The meter of one try of an Eval. */
export class EvalMeter implements Meter {
  readonly #app: AppContext;
  readonly #id: number;
  readonly #stopping = new AbortController();
  #stoppedBy: ModelFault | { readonly kind: 'capped' } | undefined;
  readonly #startedAt = Date.now();
  #isMetered = false;
  /** A request has gone to the provider, and no word of an answer has come. */
  #awaitsAnswer = false;
  #isAnswered = false;

  constructor(app: AppContext, { id }: EvalRow) {
    this.#app = app;
    this.#id = id;
  }

  /** Aborted at the daily cap, and when the provider fails. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** The provider's failure, if that is what stopped the try. */
  get failure(): ModelFault | undefined {
    return this.#stoppedBy?.kind === 'capped' ? undefined : this.#stoppedBy;
  }

  async admit(): Promise<Cap | undefined> {
    const cap = await admitEvalRequest(this.#app.ledger, this.#id);
    if (cap) this.#stop({ kind: 'capped' });
    this.#awaitsAnswer = !this.#isAnswered;
    return cap;
  }

  /** It names no cap: the answer that is paid for may hold the decision, and `admit` refuses the next request. */
  async record(request: ModelRequest): Promise<undefined> {
    this.#isMetered = true;
    if (request.tokens.output > 0) this.#awaitsAnswer = false;
    await this.#app.ledger.transact((tx) => recordEvalRequest(tx, this.#id, request));
  }

  fault(fault: ModelFault): void {
    this.#stop({ ...fault, reason: this.#app.redact(fault.reason) });
  }

  /** The router has called a tool, so its model is up. */
  async answered(): Promise<void> {
    if (this.#isAnswered) return;
    this.#isAnswered = true;
    this.#awaitsAnswer = false;
    await this.#app.ledger.transact(async (tx) =>
      noteAnswer(tx, await evalCaller(tx, this.#id), evalAccount(this.#id), this.#startedAt),
    );
  }

  /** What the router's agent says that the try cost. It counts only where the gateway metered nothing. */
  async reported(cost: number | undefined): Promise<void> {
    if (!this.#isMetered) await this.record(reportedCost(randomUUID(), cost));
  }

  /** For a try that reached no decision: has the Eval wait, if a cap or an outage stopped it. Says whether it was that. */
  async waitsOut(tx: Tx): Promise<boolean> {
    const cause = this.#stoppedBy ?? (await this.#hang(tx));
    if (cause?.kind === 'lasting') await endOutage(tx, await evalCaller(tx, this.#id));
    if (!cause || cause.kind === 'lasting') return false;
    const row = await readEval(tx.db, this.#id);
    if (row.state !== 'pending' || row.body) return true;
    if (cause.kind === 'capped') await holdEvalAtCap(tx, row);
    else if ((await noteFault(tx, await evalCaller(tx, this.#id), evalAccount(row.id), cause)) === 'own')
      return false;
    else await parkEval(tx, row, 'model', modelIsDown);
    return true;
  }

  async #hang(tx: Tx): Promise<ModelFault | undefined> {
    const budgets = await budgetsFor(tx, (await readEval(tx.db, this.#id)).repository);
    // A timer may fire a moment early.
    if (!this.#awaitsAnswer || tx.now - this.#startedAt < budgets.eval * 0.99) return undefined;
    return noAnswerWithin(budgets.eval, 'eval');
  }

  #stop(cause: ModelFault | { readonly kind: 'capped' }): void {
    this.#stoppedBy ??= cause;
    this.#stopping.abort();
  }
}
