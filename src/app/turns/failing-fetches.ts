import { LRUCache } from 'lru-cache';
import { messageOf } from '../../domain/message-of.ts';
import { PassingFailure } from '../../domain/passing-failure.ts';
import { owedStep } from '../../domain/plan.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { yieldSlot } from '../../ledger/grant-slots.ts';
import { clearProblem, raiseProblem, stepProblemKey } from '../../ledger/problems.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { AppContext } from '../context.ts';
import { mayPass } from '../failures.ts';

const failuresBeforeProblem = 3;
/** About half a minute of Temporal's back-off. One broken repository must not keep every slot from the others. */
const failuresBeforeYielding = 6;

/** A ticket waits without limit for a fetch that may pass. It may never, as with a wrong address, so the operator is told. */
export class FailingFetches {
  readonly #app: AppContext;
  /** By ticket, in a row, and since it last yielded its slot. */
  readonly #failures = new LRUCache<string, number>({ max: 1000 });
  /** No slot is yielded back to these. While a whole forge is down, its tickets would otherwise keep swapping. */
  readonly #yielded = new LRUCache<RepositoryKey, true>({ max: 1000, ttl: 5 * 60_000 });

  constructor(app: AppContext) {
    this.#app = app;
  }

  /** Throws a `PassingFailure` where time may mend it. */
  async watch<Fetched>(ticket: string, fetching: Promise<Fetched>): Promise<Fetched> {
    const fetched = await fetching.catch(async (error: unknown) => {
      if (!mayPass(error)) throw error;
      // The ledger's disk may be the one that is full, which is a problem of its own.
      await this.#count(ticket, error).catch(() => undefined);
      throw new PassingFailure(messageOf(error), { cause: error });
    });
    // The step's result clears it too.
    if (this.#failures.delete(ticket))
      await clearProblem(this.#app.ledger.db, stepProblemKey(ticket)).catch(() => undefined);
    return fetched;
  }

  async #count(id: string, error: unknown): Promise<void> {
    const { ledger, redact } = this.#app;
    const failures = (this.#failures.get(id) ?? 0) + 1;
    this.#failures.set(id, failures);
    if (failures < failuresBeforeProblem) return;
    await ledger.transact(async (tx) => {
      const ticket = await currentTicket(tx, id);
      // A turn that is put off waits in this step too.
      if (owedStep(ticket) !== 'prepare') return;
      const { repository } = ticket;
      const message = redact(`${id} cannot fetch its repository, and keeps trying: ${messageOf(error)}`);
      await raiseProblem(tx.db, stepProblemKey(id), { kind: 'fetchFailing', message, repository });
      if (failures >= failuresBeforeYielding) await this.#yield(tx, ticket);
    });
  }

  async #yield(tx: Tx, ticket: Ticket): Promise<void> {
    const hasYielded = await yieldSlot(
      tx,
      ticket,
      ({ repository }) => repository !== ticket.repository && !this.#yielded.has(repository),
    );
    if (!hasYielded) return;
    this.#failures.set(ticket.id, 0);
    this.#yielded.set(ticket.repository, true);
  }
}
