import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspectDelivery, publishDelivery } from '../../../src/app/publishing/deliver.ts';
import { controlApi } from '../../../src/app/turns/serve-runner.ts';
import { owedStep } from '../../../src/domain/plan.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { policyInForce } from '../../../src/ledger/policies.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { githubForgeConventions } from '../../../src/platforms/github/conventions.ts';
import { openSandbox } from '../../../src/runner/sandbox/index.ts';
import { callWorkerTool } from '../../../src/runner/worker-tools.ts';
import { Workspace } from '../../../src/runner/workspace/index.ts';
import { withOnlyRepository } from '../../support/only-repository.ts';
import * as sample from '../../unit/domain/samples.ts';
import { accept, memoryLedger, record } from '../../unit/ledger/memory-ledger.ts';
import { Checkout, never, openRemote } from '../git/remote.ts';

/** One ticket with a real ledger, mirror, clone and remote. The test plays the workflow, the worker and the forge. */
export async function openDesk(mirrorOptions = (_) => ({})) {
  const git = await openRemote();
  const { ledger } = await memoryLedger(1);
  const id = await accept(ledger);
  const ticket = () => readTicket(ledger.db, id);
  const { branch } = (await ticket()).line;
  const tip = (name = branch) =>
    git.remote.git('for-each-ref', '--format=%(objectname)', `refs/heads/${name}`);
  const forge = {
    ...githubForgeConventions,
    default: 'main',
    pulls: [],
    defaultBranch: async () => forge.default,
    read: (pull) => ({ ...pull, head: pull.state === 'open' ? tip(pull.branch) : pull.head }),
    threadOf: (pull) => pull && { ...sample.issue, id: pull.thread, url: pull.url, pull: forge.read(pull) },
    pull: async (thread) => forge.read(forge.pulls.find((pull) => pull.thread === thread)),
    findPull: async (name) => forge.threadOf(forge.pulls.findLast((pull) => pull.branch === name)),
    async openPull({ branch, base }) {
      if (!forge.pulls.some((pull) => pull.branch === branch))
        forge.pulls.push(sample.pullRequest({ number: forge.pulls.length + 2, branch, base }));
      return forge.findPull(branch);
    },
  };
  const mirror = await git.open(mirrorOptions(git));
  const control = {
    ledger,
    mirror,
    forge,
    redact: (text) => text,
    writeTimeout: 60_000,
    workspace: {},
    policy: policyInForce,
  };
  const sandbox = await openSandbox({ kind: 'none', dir: join(git.dir, 'sandbox'), hidden: [], mounts: [] });
  const workspace = new Workspace({
    root: join(git.dir, id),
    sandbox,
  });
  const api = controlApi(withOnlyRepository(control));
  const activities = { inspect: inspectDelivery, publish: publishDelivery };
  const fetch = (have, clone) => api.fetchCommits(id, have, clone);
  const move = async () => ({ ticket: id, epoch: (await ticket()).epoch });
  const said = [];

  async function take(event) {
    const { epoch } = await move();
    const { refusal, replies } = await ledger.transact((tx) => apply(tx, id, undefined, { epoch, ...event }));
    assert.equal(refusal, undefined, `${event.kind}: ${refusal}`);
    said.push(...replies.map(({ text }) => text));
  }

  const desk = {
    ...git,
    ...{ id, branch, control, forge, workspace, fetch, ticket, tip, take, said },
    worker: new Checkout(workspace.repo),
    files: (name = branch) => git.remote.git('ls-tree', '-r', '--name-only', name).split('\n'),
    notes: async () => (await ticket()).notes.map((note) => note.because ?? note.kind),
    async ask() {
      const mention = sample.mention();
      await ledger.transact((tx) => record(tx, mention));
      await take(sample.heard(mention));
    },

    /** Gives what the clone has to tell the worker. */
    async beginTurn() {
      const access = { env: {}, hosts: [], readable: [] };
      const result = await workspace.prepare({ fetch, timeout: 60_000, access }, never);
      if (owedStep(await ticket()) === 'prepare') await take({ kind: 'prepared', result });
      const notice = await workspace.sync(fetch, never);
      await take({ kind: 'turnBegan', instructions: '', promptRevision: 0 });
      await take({ kind: 'sessionOpened', session: 's' });
      return notice;
    },
    async report() {
      const input = { state: 'ready', summary: 'Done.', title: 'Fix', resolves: true };
      return callWorkerTool({ turn: await move(), control: api, workspace }, { tool: 'report', input });
    },
    async endTurn() {
      const read = (await ticket()).turn.inputs;
      await take({ kind: 'turnEnded', result: { ending: { kind: 'finished' }, read } });
    },
    /** Makes the moves of a delivery, up to a check. */
    async advance(only = ['inspect', 'publish']) {
      for (let owed; only.includes((owed = owedStep(await ticket())));)
        await take(await activities[owed](control, await move()));
    },
    async ready() {
      const answer = await desk.report();
      assert.equal(answer.refused, false, answer.text);
      await desk.endTurn();
      await desk.advance();
      return answer.text;
    },
    async deliver(...commits) {
      await desk.beginTurn();
      for (const files of commits) desk.worker.commit(files);
      await desk.ready();
    },
    /** The person checks out the ticket's branch, does something to it, and force-pushes. */
    rewrite(change) {
      git.person.git('fetch');
      git.person.git('checkout', '--detach', `origin/${branch}`);
      change(git.person);
      git.person.git('push', '--force', 'origin', `HEAD:refs/heads/${branch}`);
      return git.person.head();
    },
    hook(script) {
      writeFileSync(join(git.remote.dir, 'hooks/pre-receive'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    },
    async close() {
      await sandbox.close();
      await ledger.db.destroy();
      git.remove();
    },
  };
  return desk;
}
