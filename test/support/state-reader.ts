import assert from 'node:assert/strict';
import path from 'node:path';
import { type Chain, queryChain, explain, queryStatus } from '../../src/app/queries/index.ts';
import { statePaths } from '../../src/config/state-paths.ts';
import { type Db, openDatabase } from '../../src/ledger/database.ts';
import { eventually, type WaitOptions } from './eventually.ts';

/** A ticket's id, or anything with the URL of its thread. */
export type TicketName = string | { url: string };

/** Asks the commands' own queries of a Steward's folder. It does so in this process, which is quicker than a command. */
export class StateReader {
  readonly dir: string;
  readonly waitFor: typeof eventually;
  #db: Db | undefined;

  constructor(dir: string, waitFor = eventually) {
    this.dir = dir;
    this.waitFor = waitFor;
  }

  get file() {
    return path.join(this.dir, 'steward.yaml');
  }

  get stateDir() {
    return path.join(this.dir, '.steward');
  }

  close() {
    return this.closeLedger();
  }

  /** The next query opens it again, so it sees a ledger that a restore has put in its place. */
  async closeLedger() {
    await this.#db?.destroy();
    this.#db = undefined;
  }

  async db() {
    return (this.#db ??=
      (await openDatabase(statePaths(this.stateDir).ledger)) ?? assert.fail('No ledger yet'));
  }

  async status() {
    return queryStatus(await this.db(), this);
  }

  async explain({ url }: { url: string }) {
    return explain(await this.db(), url);
  }

  async ticket(name: TicketName): Promise<Chain> {
    return queryChain(await this.db(), typeof name === 'string' ? name : name.url);
  }

  /** Waits until the ticket has these fields. */
  expectTicket(name: TicketName, fields: Partial<Chain>, waiting: WaitOptions = {}) {
    return this.waitFor(
      async () => {
        const ticket = await this.ticket(name);
        const actual = Object.entries(ticket).filter(([key]) => key in fields);
        const story = ticket.timeline.map(({ headline }) => headline).join('\n  ');
        assert.deepEqual(
          Object.fromEntries(actual),
          fields,
          `it is ${JSON.stringify(actual)} after:\n  ${story}`,
        );
        return ticket;
      },
      { what: `the ticket to be ${JSON.stringify(fields)}`, ...waiting },
    );
  }

  /** Waits until a message has this disposition, and gives the reason. */
  expectDisposition({ url }: { url: string }, disposition: string) {
    return this.waitFor(
      async () => {
        const rows = await (
          await this.db()
        )
          .selectFrom('triggers')
          .selectAll()
          .where('url', '=', url)
          .execute();
        const row = rows.findLast(({ body }) => body.kind === 'message');
        assert.equal(row?.state === 'treated' ? row.disposition : row?.state, disposition);
        return row?.reason ?? '';
      },
      { what: `${url} to be ${disposition}` },
    );
  }

  expectProblem(kind: string) {
    const find = async () => (await this.status()).problems.find((problem) => problem.kind === kind);
    return this.waitFor(find, { what: `a problem of the kind ${kind}` });
  }

  /** Waits until every recorded trigger is treated, every Eval has ended and every reply has gone out. */
  async settled() {
    const db = await this.db();
    const owed = db
      .selectFrom('triggers')
      .select('id')
      .where('due_at', 'is not', null)
      .union(db.selectFrom('evals').select('trigger as id').where('state', '=', 'pending'))
      .union(db.selectFrom('receipts').select('key as id').where('due_at', 'is not', null));
    await this.waitFor(async () => assert.deepEqual(await owed.execute(), []) ?? true, {
      what: 'Steward to settle',
    });
  }
}
