import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { remoteControl } from '../../../../src/http/runners/client.ts';
import { serveRunners } from '../../../../src/http/runners/server.ts';
import { createRunner } from '../../../../src/runner/index.ts';
import { openSandbox } from '../../../../src/runner/sandbox/index.ts';
import { accept, acceptance, commit, decide, report } from '../../../support/parts.ts';
import { never } from '../../git/remote.ts';
import { inProcess } from './stage.ts';

const secret = 'orchid-7431';

describe("a private repository's secret", () => {
  const open = inProcess();

  /** It is in a file, in a commit's message and in an issue that refers to the other repository. */
  async function planted(settings = {}) {
    const stage = await open();
    const vault = stage.github.addRepository('acme/vault');
    await vault.as('owner').push('main', { 'launch.md': `${secret}\n` }, { message: `Name it ${secret}` });
    await stage.restart({ github: { repository: ['acme/docs', 'acme/vault'] }, ...settings });
    stage.onEval((turn) => accept(turn, { title: `Launch ${secret}`, scope: secret }));
    const issue = await vault.as('owner').openIssue(`@steward-bot launch ${secret}, see acme/docs#1`);
    return { stage, vault, issue };
  }

  it("is in no prompt, tool's answer or reply of another repository", async () => {
    const { stage, vault, issue } = await planted({ policy: { allow: ['permission:write'] } });
    const { github } = stage;
    const references = [issue.url, 'acme/vault#1', `github:${vault.id}/1`, '#1', `../vault/issues/1`];
    const looks = [
      ...references.map((thread) => ['read', { thread }]),
      ['grep', { text: 'orchid' }],
      ['search', { query: 'orchid' }],
      ['history', {}],
      ['tickets', {}],
      ['view', { path: 'launch.md' }],
      ['view', { path: `../mirrors/github-${vault.id}/HEAD` }],
    ];
    async function seenBy(turn, calls) {
      const answers = [];
      for (const [tool, input] of calls) answers.push((await turn.call(tool, input)).text);
      return answers;
    }
    const theirs = await stage.acknowledged(issue);
    const theirTurn = await stage.nextTurn();
    await commit(theirTurn, { 'plan.md': secret });
    await report(theirTurn, 'ready');
    const theirPull = await stage.until(() => vault.pulls()[0]);
    await vault.expectPullRequest();
    await stage.expectReply(issue, theirPull.url);

    // The same looks find it at home, so they would find it elsewhere.
    let seen;
    stage.onEval(async (turn) => {
      seen = [turn.prompt, ...(await seenBy(turn, looks))];
      await decide(turn, { decision: 'answer', reply: 'Looked.' });
    });
    await stage.expectReply(await vault.as('writer').openIssue(`@steward-bot how is ${theirs}?`), 'Looked.');
    assert.equal(seen.filter((text) => text.includes(secret)).length, 9);

    const refusals = [];
    stage.onEval(async (turn) => {
      seen = [turn.prompt, ...(await seenBy(turn, looks))];
      for (const decision of ['stop', 'attach', 'extend']) {
        for (const ticket of [theirs, 'T-99'])
          refusals.push(await turn.call('decide', { ...acceptance, decision, ticket }));
      }
      assert.ok((await turn.call('decide', { ...acceptance, repository: 'acme/vault' })).refused);
      await accept(turn);
    });
    const ours = await stage.working(`do as ${theirs} and T-99 did in ${issue.url} and acme/vault#1`);
    assert.deepEqual(new Set(refusals.map(({ refused, text }) => `${refused} ${text}`)).size, 1);
    assert.ok(refusals[0].refused);

    const { trigger } = (await stage.steward.ticket(theirs)).request;
    const asWorker = await seenBy(ours.turn, [
      ...references.flatMap((thread) => ['read', 'follow'].map((tool) => [tool, { thread }])),
      ['reply', { text: 'Hello', message: trigger }],
      ['handback', { reason: 'Not mine', message: trigger }],
    ]);
    const objects = await ours.turn.sh('git cat-file --batch-all-objects --batch | tr -d "\\000"');
    assert.match(objects.output, /blob/);
    assert.deepEqual(
      [...seen, ours.turn.prompt, ...asWorker, objects.output].filter((text) => text.includes(secret)),
      [],
    );
    assert.deepEqual(
      (await stage.steward.ticket(ours.id)).threads.map(({ thread }) => thread),
      ['github:1'],
    );
    (await stage.stepper.api.fetchHandedIn(theirs, theirPull.head())).destroy();
    await assert.rejects(stage.stepper.api.fetchHandedIn(ours.id, theirPull.head()));

    for (const command of ['status', 'retry', 'stop']) {
      await github.as('owner').comment(ours.issue, `@steward-bot ${command} ${theirs}`);
      await stage.expectReply(ours.issue, `${theirs} is not a ticket`);
    }
    await stage.steward.expectTicket(theirs, { stage: 'review' });

    // They were admitted in the vault a moment ago.
    github.setPermission('writer', 'read');
    const unallowed = await github.as('writer').openIssue('@steward-bot fix the docs');
    assert.match(await stage.steward.expectDisposition(unallowed, 'filtered'), /not allowed/);
  });

  it("is not in another repository's clone on a remote runner, which shares a seed within one", async () => {
    const { stage, vault, issue } = await planted({ maxWorkers: 0, runners: { port: 7331 } });
    const ids = [await stage.acknowledged(issue)];
    stage.onEval(accept);
    ids.push((await stage.request()).id, (await stage.request()).id);
    const { app, dir } = stage.stepper.rig;
    const runnerToken = 'the-token-of-the-runner-north';
    const service = await serveRunners(Object.assign(app, { keepDirectories: 3_600_000 }), {
      ...{ host: '127.0.0.1', port: 0, patience: 60_000, stateDir: dir },
      tokens: new Map([['STEWARD_RUNNER_TOKEN_NORTH', runnerToken]]),
      temporal: { address: 'unused', namespace: 'unused', taskQueue: 'unused' },
    });
    const sandbox = await openSandbox({
      kind: 'none',
      dir: join(dir, 'north/sandbox'),
      hidden: [],
      mounts: [],
    });
    try {
      const { redact } = app;
      const remote = await remoteControl(
        { name: 'north', service: `http://127.0.0.1:${service.port}` },
        { runnerToken, redact },
      );
      for (const first of [true, false]) await remote.checkIn({ first, maxWorkers: 3, tickets: [] });
      const had = [];
      const fetchCommits = (id, have, age) => (had.push(have), remote.fetchCommits(id, have, age));
      const runner = await createRunner({
        ...{ dir: join(dir, 'north/tickets'), sandbox, redact, control: { ...remote, fetchCommits } },
        access: { env: {}, hosts: [], readable: [] },
      });

      for (const id of ids) await runner.prepare(id, never);

      const holdsSecret = (id) =>
        execFileSync('git', ['cat-file', '--batch-all-objects', '--batch'], {
          cwd: join(dir, 'north/tickets', id, 'repo'),
        }).includes(secret);
      assert.deepEqual(ids.map(holdsSecret), [true, false, false]);
      assert.deepEqual(had, [[], [], [stage.github.head('main')]]);
      (await remote.fetchHandedIn(ids[0], vault.head('main'), [])).destroy();
      await assert.rejects(remote.fetchHandedIn(ids[1], vault.head('main'), []));
      await runner.close();
    } finally {
      await Promise.all([service.close(), sandbox.close()]);
    }
  });
});
