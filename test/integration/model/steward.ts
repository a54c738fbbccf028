import { join } from 'node:path';
import { asyncLocalStorage, type Context } from '@temporalio/activity';
import { controlActivities } from '../../../src/activities/control.ts';
import { controlApi } from '../../../src/app/turns/serve-runner.ts';
import type { AssignmentStep } from '../../../src/domain/plan.ts';
import { openMirror } from '../../../src/git/mirror.ts';
import { mandateOf } from '../../../src/ledger/tickets.ts';
import { readTrigger } from '../../../src/ledger/triggers.ts';
import { openSandbox } from '../../../src/runner/sandbox/index.ts';
import { Workspace } from '../../../src/runner/workspace/index.ts';
import { Seed } from '../../../src/runner/workspace/seed.ts';
import type { GitHub } from '../../support/github/index.ts';
import { Rig } from '../app/rig.ts';
import type { Chance } from './chance.ts';
import { Worker } from './worker.ts';

/** The real rules, ledger, source, mirror, clones and delivery. The caller takes Temporal's place, one move at a time. */
export async function startSteward(github: GitHub, chance: Chance) {
  const rig = await new Rig(github).start();
  const { forge } = rig.control;
  const mirror = await openMirror({
    dir: join(rig.dir, 'mirror'),
    remote: (use) => forge.remote(use),
    committer: forge.committer,
    secrets: [],
  });
  const control = Object.assign(rig.control, { mirror, merger: forge });
  const [activities, api] = [controlActivities(control), controlApi(control)];
  const sandbox = await openSandbox({ kind: 'none', dir: join(rig.dir, 'sandbox'), hidden: [], mounts: [] });
  const seed = new Seed(join(rig.dir, 'seed'));
  const workers = new Map<string, Worker>();

  function workerOf(id: string) {
    async function requestsIn(inputs: readonly string[]) {
      const ids = [(await mandateOf(rig.db, id)).trigger, ...inputs];
      const triggers = await Promise.all(ids.map((trigger) => readTrigger(rig.db, trigger)));
      return triggers.flatMap(({ id: message, body }) =>
        (body.text?.match(/\bR\d+/g) ?? []).map((request) => ({ request, message })),
      );
    }
    if (!workers.has(id)) {
      const workspace = new Workspace({ root: join(rig.dir, id), sandbox, seed });
      workers.set(id, new Worker({ id, api, workspace, chance, requestsIn }));
    }
    return workers.get(id);
  }

  async function plans() {
    const all = [];
    for (const { id } of await rig.db.selectFrom('tickets').select('id').orderBy('id').execute())
      all.push({ id, ...(await activities.syncTicket(id, [], null)).plan });
    return all;
  }

  /** As the assignment's workflow does, but a turn takes two calls, so that people can act during it. */
  async function make(ticket: string, { kind, epoch }: AssignmentStep) {
    const [key, worker] = [{ ticket, epoch }, workerOf(ticket)];
    if (kind === 'turn' && !worker.isIn(key))
      return `turn: ${(await worker.work(key, async () => (await rig.ticket(ticket)).line)).join(', ')}`;
    const result = await {
      prepare: async () => ({ kind: 'prepared', epoch, result: await worker.prepare() }),
      turn: async () => ({
        ...{ kind: 'turnEnded', epoch },
        result: { ending: { kind: 'finished' }, read: await worker.report() },
      }),
      inspect: () => activities.inspect(key),
      publish: () => activities.publish(key),
      merge: () => activities.merge(key),
      finish: async () => ({ kind: 'assignmentEnded', epoch }),
    }[kind]();
    await activities.record(ticket, 0, result);
    const detail = result?.verdict?.kind ?? result?.landing?.kind ?? result?.refusal;
    return [result?.kind ?? `${kind} is called off`, detail].filter(Boolean).join(': ');
  }

  return {
    async poll() {
      await rig.poll();
      await rig.route();
      await rig.send();
    },

    /** Makes one move that is owed and says which, if there is any. */
    async move() {
      const owing = (await plans()).filter(({ move }) => move.kind !== 'wait');
      if (owing.length === 0) return undefined;
      const { id, move } = chance.pick(owing);
      const done = await asyncLocalStorage.run({ info: { attempt: 1 } } as Context, () => make(id, move));
      await rig.route();
      await rig.send();
      return `${id} ${done}`;
    },

    isWorking: async () => (await plans()).some(({ move }) => move.kind !== 'wait'),
    openStages: async () => (await plans()).map(({ stage }) => stage).filter((stage) => stage !== 'ended'),

    async close() {
      mirror.close();
      await sandbox.close();
      await rig.close();
    },
  };
}
