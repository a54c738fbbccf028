import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { asyncLocalStorage, type Context } from '@temporalio/activity';
import { controlActivities } from '../../../../src/activities/control.ts';
import { runEval } from '../../../../src/app/evals/run-eval.ts';
import { polledSources, pollSource } from '../../../../src/app/triage/poll-source.ts';
import { controlApi } from '../../../../src/app/turns/serve-runner.ts';
import { statePaths } from '../../../../src/config/state-paths.ts';
import type { AssignmentStep } from '../../../../src/domain/plan.ts';
import { FaultyRepositoryFile } from '../../../../src/domain/repository-file.ts';
import { overdueEvals, overdueThreads } from '../../../../src/ledger/overdue.ts';
import type { TurnId } from '../../../../src/runner/control-api.ts';
import { openSandbox, type Sandbox } from '../../../../src/runner/sandbox/index.ts';
import { Workspace } from '../../../../src/runner/workspace/index.ts';
import { linkedSource } from '../../../../src/runner/workspace/linked-content.ts';
import { never } from '../../git/remote.ts';
import type { Rig } from '../rig.ts';
import { commandLimits, PlayedTurn } from './turns.ts';

const ever = Number.MAX_SAFE_INTEGER;

/** Takes the place of the workflows and the runner: it makes the steps that the ledger says are owed, one at a time. */
export class Stepper {
  readonly rig: Rig;
  readonly activities: ReturnType<typeof controlActivities>;
  readonly api: ReturnType<typeof controlApi>;
  readonly #sandbox: Sandbox;
  readonly #workspaces = new Map<string, Workspace>();
  readonly #turns = new Map<string, PlayedTurn>();
  readonly #attempts = new Map<number, number>();

  constructor(rig: Rig, sandbox: Sandbox) {
    this.rig = rig;
    this.activities = controlActivities(rig.app);
    this.api = controlApi(rig.app);
    this.#sandbox = sandbox;
  }

  static async open(rig: Rig) {
    const paths = statePaths(rig.dir);
    return new Stepper(rig, await openSandbox({ kind: 'none', dir: paths.sandbox, hidden: [], mounts: [] }));
  }

  async close() {
    this.rig.closeMirrors();
    await this.#sandbox.close();
  }

  workspaceOf(ticket: string) {
    const root = join(statePaths(this.rig.dir).tickets, ticket);
    if (!this.#workspaces.has(ticket))
      this.#workspaces.set(
        ticket,
        new Workspace({ root, sandbox: this.#sandbox, linked: linkedSource(this.api, ticket) }),
      );
    return this.#workspaces.get(ticket);
  }

  async plans() {
    const all = [];
    for (const { id } of await this.rig.db.selectFrom('tickets').select('id').orderBy('id').execute())
      all.push({ id, ...(await this.activities.syncTicket(id, [], null)).plan });
    return all;
  }

  async poll() {
    const { app: control } = this.rig;
    for (const name of polledSources(control)) {
      for (let more = true; more;) {
        const polled = await pollSource(control, name, {
          key: randomUUID(),
          readsHints: true,
          signal: never,
        });
        more = !polled.failed && (polled.wait === 0 || polled.hasHints);
      }
    }
  }

  /** Until nothing is owed but turns. An Eval or a reply that fails gets its next attempt in the next call. */
  async work() {
    const failed = new Set<number | string>();
    while ([await this.#judge(failed), await this.#step(), await this.#send(failed)].includes(true));
  }

  /** Gives each trigger its disposition, and the Evals that may then run. */
  async route() {
    const { db } = this.rig;
    const threads = [...(await overdueThreads(db, 'triggers', ever)), ...(await overdueEvals(db, ever))];
    const evals = new Set<number>();
    for (const { id } of threads) {
      const { next } = await this.activities.route(id);
      if (next) evals.add(next.eval);
    }
    return [...evals];
  }

  /** The result of one of control's own steps. */
  controlStep(kind: 'inspect' | 'publish' | 'merge', step: TurnId) {
    return asyncLocalStorage.run({ info: { attempt: 1 } } as Context, () => this.activities[kind](step));
  }

  async owedTurn(): Promise<TurnId | undefined> {
    const owing = (await this.plans()).find(
      ({ id, move }) => move.kind === 'turn' && !this.#turnIn(id, move),
    );
    return owing && { ticket: owing.id, epoch: owing.move.epoch };
  }

  async beginTurn(id: TurnId) {
    const turn = await PlayedTurn.begin(id, this.api, this.workspaceOf(id.ticket));
    this.#turns.set(id.ticket, turn ?? assert.fail(`The turn of ${id.ticket} was refused`));
    return turn;
  }

  #turnIn(ticket: string, { epoch }: AssignmentStep) {
    const turn = this.#turns.get(ticket);
    return turn?.id.epoch === epoch ? turn : undefined;
  }

  async #judge(failed: Set<number | string>) {
    const evals = (await this.route()).filter((id) => !failed.has(id));
    for (const id of evals) {
      const attempt = (this.#attempts.get(id) ?? 0) + 1;
      this.#attempts.set(id, attempt);
      await runEval(this.rig.app, id, { attempt, signal: never }).catch(() => failed.add(id));
    }
    return evals.length > 0;
  }

  async #step() {
    let hasStepped = false;
    for (const { id, move } of await this.plans()) {
      const result = await this.#resultOf(id, move);
      if (result) await this.activities.record(id, 0, result);
      hasStepped ||= result !== undefined;
    }
    return hasStepped;
  }

  async #resultOf(ticket: string, move: AssignmentStep) {
    const { kind, epoch, commit } = move;
    switch (kind) {
      case 'prepare': {
        const command = (await this.api.terms(ticket)).workspace.prepare;
        // Otherwise the clone is made when a turn first needs it, since many stories never do.
        if (!command) return { kind: 'prepared', epoch, result: { passed: true, output: '' } };
        const request = {
          fetch: (have, clone) => this.api.fetchCommits(ticket, have, clone),
          command,
          ...commandLimits,
        };
        // The ticket is blocked by then, so the workflow would have called the step off.
        const result = await this.workspaceOf(ticket)
          .prepare(request, never)
          .catch((error) => (error instanceof FaultyRepositoryFile ? undefined : Promise.reject(error)));
        return result && { kind: 'prepared', epoch, result };
      }
      case 'turn': {
        const result = this.#turnIn(ticket, move)?.result;
        return result && { kind: 'turnEnded', epoch, result };
      }
      case 'check': {
        const command = (await this.api.terms(ticket)).workspace.check;
        const check = {
          commit,
          command,
          bundle: await this.api.fetchHandedIn(ticket, commit),
          ...commandLimits,
        };
        return {
          kind: 'checked',
          epoch,
          commit,
          command,
          result: await this.workspaceOf(ticket).check(check, never),
        };
      }
      case 'killJobs':
        return { kind: 'jobsKilled', epoch, jobs: move.jobs };
      case 'finish':
        return { kind: 'assignmentEnded', epoch };
      case 'wait':
        return undefined;
      default:
        return this.controlStep(kind, { ticket, epoch });
    }
  }

  async #send(failed: Set<number | string>) {
    let hasSent = false;
    for (const { id } of await overdueThreads(this.rig.db, 'receipts', ever)) {
      const next = await this.activities.nextReceipt(id);
      if (next?.dueIn !== 0 || failed.has(next.key)) continue;
      if ((await this.activities.send(next.key)).state === 'pending') failed.add(next.key);
      hasSent = true;
    }
    return hasSent;
  }
}
