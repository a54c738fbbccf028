import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { readAllSources } from '../../../../src/app/recovery/recover-ledger.ts';
import { Repositories } from '../../../../src/app/repositories/registry.ts';
import { hintReceiverFor, pollSource, stopPolling } from '../../../../src/app/triage/poll-source.ts';
import { idPrefixOf } from '../../../../src/domain/repository.ts';
import { addHint } from '../../../../src/ledger/hints.ts';
import { readProblems } from '../../../../src/ledger/problems.ts';
import { createTicket } from '../../../../src/ledger/tickets.ts';
import type { ForgeAccount } from '../../../../src/platforms/forge-account.ts';
import { eventually } from '../../../support/eventually.ts';
import * as sample from '../../../unit/domain/samples.ts';
import { memoryLedger } from '../../../unit/ledger/memory-ledger.ts';

const { signal } = new AbortController();

/** An account with the registry, the polls and a ledger. Nothing treats what is stored. */
export class AccountDesk {
  account: ForgeAccount;
  app;
  listing;
  #ticket;

  /** Given an earlier desk, it is a restart on that one's ledger. */
  static async start(account: ForgeAccount, earlier?: AccountDesk) {
    const desk = new AccountDesk();
    await earlier?.close();
    const ledger = earlier?.app.ledger ?? (await memoryLedger(0)).ledger;
    const shared = { ledger, log: pino({ level: 'silent' }), redact: (text) => text };
    const open = ({ key, entry }) => {
      const { forge } = account.open(entry, key);
      return { ...desk.app, key, forge, sources: new Map([[account.name, forge]]) };
    };
    const repositories = await Repositories.open({ ...shared, open });
    const accounts = new Map([[account.name, account]]);
    Object.assign(desk, {
      account,
      app: { ...shared, repositories, accounts, sources: new Map(), startedAt: Date.now() },
    });
    desk.listing = await account.list(repositories.known(account.name));
    await repositories.reconcile(account.name, desk.listing);
    await readAllSources(desk.app, signal);
    return desk;
  }

  get db() {
    return this.app.ledger.db;
  }

  served(): string[] {
    return this.app.repositories.served().map(({ name }) => name);
  }

  keyOf(name: string) {
    return this.app.repositories.served().find((each) => each.name === name)?.key;
  }

  forgeOf(name: string) {
    return this.app.repositories.of(this.keyOf(name)).forge;
  }

  idOf(name: string, { number }) {
    return idPrefixOf(this.keyOf(name)) + number;
  }

  #pollOnce(readsHints: boolean) {
    return pollSource(this.app, this.account.name, { key: randomUUID(), readsHints, signal });
  }

  /** As the workflow does it: a routine poll, then what it has left to read at once. */
  async poll(times = 1) {
    for (let left = times; left > 0;) {
      let polled = await this.#pollOnce(false);
      if (polled.wait > 0) left--;
      while (polled.hasHints) polled = await this.#pollOnce(true);
    }
  }

  async readHints() {
    if (await this.db.selectFrom('hints').select('seq').executeTakeFirst()) await this.#pollOnce(true);
  }

  listen() {
    return this.account.listen(
      hintReceiverFor(this.account.name, this.app, (row, hint) => addHint(this.db, row, hint)),
    );
  }

  /** Polls until this holds. */
  until<T>(condition: () => T | Promise<T>) {
    return eventually(async () => (await this.poll(), condition()), { what: String(condition) });
  }

  async triggers(kind = 'message') {
    const rows = await this.db.selectFrom('triggers').select('body').orderBy('seq').execute();
    return rows.map(({ body }) => body).filter((body) => body.kind === kind);
  }

  async message(words: string) {
    return (await this.triggers()).find(({ text }) => text.includes(words));
  }

  async problems(): Promise<string[]> {
    return (await readProblems(this.db)).map(({ message }) => message);
  }

  /** One open ticket subscribes to them all. */
  async watch(...threads: string[]) {
    const [{ id: trigger }] = await this.triggers();
    this.#ticket ??= await this.app.ledger.transact((tx) =>
      createTicket(tx, { ...sample.mandate, trigger }, sample.opening()),
    );
    const rows = threads.map((thread) => ({ thread, ticket: this.#ticket.id }));
    await this.db
      .insertInto('subscriptions')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  close() {
    return stopPolling(this.app);
  }
}
