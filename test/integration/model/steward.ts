import { queryChain } from '../../../src/app/queries/index.ts';
import type { AssignmentStep } from '../../../src/domain/plan.ts';
import { readProblems } from '../../../src/ledger/problems.ts';
import { readMandate } from '../../../src/ledger/tickets.ts';
import { readTrigger } from '../../../src/ledger/triggers.ts';
import type { RepositoryView, TestForge } from '../../support/forges.ts';
import { rigOn } from '../app/forge-rig.ts';
import { Stepper } from '../app/stories/stepper.ts';
import type { Chance } from './chance.ts';
import { Worker } from './worker.ts';

/** The real rules, ledger, source, mirror, clones and delivery. The caller takes Temporal's place, one move at a time. */
export async function startSteward(forge: TestForge, chance: Chance) {
  const rig = await rigOn(forge);
  const stepper = await Stepper.open(rig);
  const { activities, api } = stepper;
  const workers = new Map<string, Worker>();

  function workerOf(id: string) {
    async function requestsIn(inputs: readonly string[]) {
      const ids = [(await readMandate(rig.db, id)).trigger, ...inputs];
      const triggers = await Promise.all(ids.map((trigger) => readTrigger(rig.db, trigger)));
      return triggers.flatMap(({ id: message, body }) =>
        (body.text?.match(/\bR\d+/g) ?? []).map((request) => ({ request, message })),
      );
    }
    if (!workers.has(id)) {
      const workspace = stepper.workspaceOf(id);
      workers.set(id, new Worker({ id, api, workspace, chance, requestsIn }));
    }
    return workers.get(id);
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
      inspect: () => stepper.controlStep('inspect', key),
      publish: () => stepper.controlStep('publish', key),
      merge: () => stepper.controlStep('merge', key),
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
      const owing = (await stepper.plans()).filter(({ move }) => move.kind !== 'wait');
      if (owing.length === 0) return undefined;
      const { id, move } = chance.pick(owing);
      const done = await make(id, move);
      await rig.route();
      await rig.send();
      return `${id} ${done}`;
    },

    isWorking: async () => (await stepper.plans()).some(({ move }) => move.kind !== 'wait'),

    async openStages({ repository }: RepositoryView) {
      const stages = [];
      for (const { id, stage } of await stepper.plans()) {
        const home = await rig.app.repositories.ofTicket(id);
        if (stage !== 'ended' && home.forge.repository === repository) stages.push(stage);
      }
      return stages;
    },

    /** What the ledger says of each open ticket, and its problems. */
    async history() {
      const lines = (await readProblems(rig.db)).map(({ message }) => `Problem: ${message}`);
      for (const { id, stage } of await stepper.plans()) {
        const { timeline } = await queryChain(rig.db, id);
        if (stage !== 'ended')
          lines.push(`${id}, in ${stage}`, ...timeline.slice(-12).map(({ headline }) => `    ${headline}`));
      }
      return lines.join('\n');
    },

    async close() {
      await stepper.close();
      await rig.close();
    },
  };
}
