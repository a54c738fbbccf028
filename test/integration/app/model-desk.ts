import assert from 'node:assert/strict';
import { admitEval, EvalMeter } from '../../../src/app/scheduling/eval-meter.ts';
import { sweeper } from '../../../src/app/scheduling/sweep.ts';
import { controlApi } from '../../../src/app/turns/serve-runner.ts';
import { recordStep } from '../../../src/app/turns/sync-ticket.ts';
import type { Budgets } from '../../../src/domain/budgets.ts';
import { stageOf } from '../../../src/domain/stage.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { readEvals, nextEval, queueEval, readEval } from '../../../src/ledger/evals.ts';
import { policyInForce } from '../../../src/ledger/policies.ts';
import { readProblems } from '../../../src/ledger/problems.ts';
import { newestReceipts } from '../../../src/ledger/receipts.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { withOnlyRepository } from '../../support/only-repository.ts';
import * as sample from '../../unit/domain/samples.ts';
import { accept, memoryLedger, record } from '../../unit/ledger/memory-ledger.ts';

export const noon = Date.parse('2027-01-01T12:00:00Z');

/** Control's use cases on a ledger, under a clock that the test moves. The test plays the runner and the router. */
export class ModelDesk {
  now = noon;
  ledger;
  signals;
  app;
  api;

  async open(budgets: Partial<Budgets> = {}, maxWorkers = 9) {
    ({ ledger: this.ledger, signals: this.signals } = await memoryLedger(maxWorkers, {
      ...sample.budgets,
      ...budgets,
    }));
    this.app = withOnlyRepository({
      ...{ ledger: this.ledger, policy: policyInForce, workspace: {}, sweepInterval: 3000 },
      forge: { repository: 'acme/docs', workflowFiles: ['.github/workflows/**'] },
      mirror: { repositoryFile: async () => undefined },
      redact: (text) => text,
      workflows: { isRunning: async () => true, signal: async (sent) => void this.signals.push(...sent) },
    });
    this.api = controlApi(this.app);
    return this;
  }

  get db() {
    return this.ledger.db;
  }

  ticket(id: string) {
    return readTicket(this.db, id);
  }

  /** Each one's stage. One that waits for the model is `waiting`. */
  stages(...ids: string[]) {
    const stage = (ticket) => (ticket.awaitsModel ? 'waiting' : stageOf(ticket));
    return Promise.all(ids.map((id) => this.ticket(id).then(stage)));
  }

  async take(id: string, event) {
    const { epoch } = await this.ticket(id);
    const { refusal } = await this.ledger.transact((tx) => apply(tx, id, undefined, { epoch, ...event }));
    assert.equal(refusal, undefined);
  }

  accept() {
    return accept(this.ledger);
  }

  /** Says whether control let the turn begin. */
  async begin(id: string) {
    if (!(await this.ticket(id)).prepared)
      await this.take(id, { kind: 'prepared', result: { passed: true } });
    return (await this.api.beginTurn({ ticket: id, epoch: (await this.ticket(id)).epoch })) !== undefined;
  }

  async working() {
    const id = await this.accept();
    assert.ok(await this.begin(id));
    return id;
  }

  async end(id: string, ending) {
    const { epoch } = await this.ticket(id);
    await recordStep(this.app, id, 1, { kind: 'turnEnded', epoch, result: { ending, read: [] } });
  }

  fail(id: string, fault) {
    return this.end(id, { kind: 'modelFailed', fault, wasAnswered: false });
  }

  async answer(id: string) {
    await this.api.modelAnswered({ ticket: id, epoch: (await this.ticket(id)).epoch });
  }

  spend(id: string, cost: number | undefined, change = {}) {
    return this.api.recordRequest(id, sample.modelRequest({ cost, ...change }));
  }

  /** A pending Eval of a mention on this thread. */
  queueEval(thread: string, strength = 'explicit') {
    const trigger = sample.mention({ thread });
    return this.ledger.transact(async (tx) => {
      await record(tx, trigger);
      await queueEval(tx, { trigger: trigger.id, thread, purpose: 'new', strength, policy_version: 'v1' });
      return (await readEvals(tx.db, trigger.id))[0].id;
    });
  }

  /** The meter of the try, if control lets it begin. */
  async tryEval(id: number) {
    if (await this.ledger.transact((tx) => admitEval(tx, id)))
      return new EvalMeter(this.app, await readEval(this.db, id));
  }

  /** Of these threads, those whose workflow would run an Eval now. */
  async judging(...threads: string[]) {
    const next = await Promise.all(threads.map((thread) => nextEval(this.db, thread)));
    return threads.filter((_, index) => next[index]);
  }

  /** Lets time pass, and runs the sweep as a new process would. */
  async sweep(after = 0) {
    this.now += after;
    await sweeper(this.app)();
  }

  async said(thread = sample.issue.id) {
    return (await newestReceipts(this.db, 'thread', thread)).map(({ body }) => body.content.text);
  }

  async problems() {
    return (await readProblems(this.db)).map(({ kind, message }) => `${kind}: ${message}`);
  }
}

export function modelDesks() {
  const realNow = Date.now;
  let desk: ModelDesk;
  afterEach(async () => {
    Date.now = realNow;
    await desk.ledger.close();
  });
  return (...options: Parameters<ModelDesk['open']>) => {
    desk = new ModelDesk();
    Date.now = () => desk.now;
    return desk.open(...options);
  };
}
