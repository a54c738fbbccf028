import type { Signal } from '../domain/signal.ts';
import { type BudgetsInForce, type FileBudgets, withCaps } from './budgets.ts';
import { type Db, inTransaction } from './database.ts';
import { finishTransaction } from './finish-transaction.ts';
import type { Tx } from './transaction.ts';

export interface LedgerOptions extends BudgetsInForce {
  readonly maxWorkers: number;
  /** Called after each commit. A signal that is lost on the way is made up for by the sweep. */
  signal(signals: readonly Signal[]): Promise<void> | void;
}

/** The facts. Every change is one short transaction, with no model or network call inside. */
export class Ledger {
  /** For reading. Inside a transaction use its own `db`: this one waits for the transaction to end. */
  readonly db: Db;
  #options: LedgerOptions;

  constructor(db: Db, options: LedgerOptions) {
    this.db = db;
    this.#options = options;
  }

  get options(): LedgerOptions {
    return this.#options;
  }

  /** The cost caps are the only budgets that change while the service runs. */
  changeCaps(saved: FileBudgets): void {
    this.#options = { ...this.#options, saved, budgets: withCaps(this.#options.budgets, saved.budgets) };
  }

  /** Record, then signal. */
  async transact<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const { budgets, repositories, saved, maxWorkers } = this.options;
    const signals: Signal[] = [];
    const result = await inTransaction(this.db, async (db) => {
      const limits = { budgets, repositories, saved, maxWorkers };
      const tx: Tx = {
        db,
        now: Date.now(),
        ...limits,
        tickets: new Map(),
        changedBatches: new Set(),
        signals,
      };
      const value = await work(tx);
      await finishTransaction(tx);
      return value;
    });
    if (signals.length > 0) await this.options.signal(signals);
    return result;
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}
