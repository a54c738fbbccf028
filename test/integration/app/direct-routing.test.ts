import assert from 'node:assert/strict';
import { runEval } from '../../../src/app/evals/run-eval.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { modelEndpoint, openGateway } from '../../../src/gateway/index.ts';
import { openMirror } from '../../../src/git/mirror.ts';
import { SourceError } from '../../../src/platforms/source-error.ts';
import { createDirectRouter } from '../../../src/runner/direct-router.ts';
import { startGitHub } from '../../support/github/index.ts';
import { startScriptedModel } from '../../support/model/index.ts';
import { acceptance } from '../../support/parts.ts';
import { never } from '../git/remote.ts';
import { Rig } from './rig.ts';

const accept = { tool: 'decide', input: acceptance };
const view = { tool: 'view', input: { path: 'docs/install.md' } };

describe('an Eval by the direct router', () => {
  let github, model, gateway, rig, fetches, remoteIsDown;

  async function ask(steps, options = {}) {
    [fetches, remoteIsDown] = [0, false];
    github = await startGitHub(options);
    model = await startScriptedModel({ router: steps });
    gateway = await openGateway({ warn: assert.fail, env: {}, timings: { retries: [] } });
    rig = await new Rig(github).start();
    const { forge, redact } = rig.control;
    const endpoint = modelEndpoint({ ...model.settings, env: {} });
    function remote(use) {
      fetches += 1;
      return remoteIsDown ? Promise.reject(new Error('No route to the remote')) : forge.remote(use);
    }
    Object.assign(rig.control, {
      router: await createDirectRouter({ gateway, endpoint, redact }),
      mirror: await openMirror({
        dir: statePaths(rig.dir).mirror,
        remote,
        committer: forge.committer,
        secrets: [],
      }),
    });
    const issue = await github.as('owner').openIssue('@steward-bot fix the docs');
    await rig.poll();
    await rig.route({ accepts: false });
    return issue;
  }
  afterEach(() => Promise.all([rig, gateway, model, github].map((part) => part.close())));

  const evalRow = () =>
    rig.db.selectFrom('evals').selectAll().orderBy('id', 'desc').executeTakeFirstOrThrow();
  async function judge() {
    await runEval(rig.control, (await evalRow()).id, { attempt: 1, signal: never });
    await rig.send();
  }

  it('searches, and triages with no fetch', async () => {
    const triage = {
      tool: 'decide',
      input: { decision: 'triage', reason: 'So.', triage: { labels: ['bug'] } },
    };
    const issue = await ask([{ tool: 'search', input: { query: 'docs' } }, triage]);
    await github.as('owner').rest('POST', 'labels', { name: 'bug' });
    const stored = await rig.control.policy(rig.db);
    rig.control.policy = async () => ({ ...stored, policy: { ...stored.policy, labels: ['bug'] } });
    await judge();
    await issue.expectReply('Labelling this `bug`.');
    assert.match(model.received[1].body, /No other thread holds/);
    assert.deepEqual([issue.record.labels.length, fetches], [1, 0]);
  });

  it('acknowledges a plain request with one call of the model and none of git', async () => {
    const issue = await ask([accept]);
    await judge();
    await issue.expectReply(/On it/);
    assert.deepEqual([model.received.length, fetches], [1, 0]);
    assert.ok(model.requests[0].bytes < 8000, `The request has ${model.requests[0].bytes} bytes`);
  });

  it('uses a try when the code cannot be fetched, and fetches once for all that it reads', async () => {
    const issue = await ask([view, view, { tool: 'read', input: { thread: '#1' } }, view, accept]);
    remoteIsDown = true;
    await assert.rejects(judge(), /No route to the remote/);
    assert.equal((await evalRow()).tries, 1);

    remoteIsDown = false;
    await judge();
    await issue.expectReply(/On it/);
    assert.match(model.requests.at(-1).results.join('\n'), /To instal the tool[^]*fix the docs/);
    assert.equal(fetches, 2);
  });

  it('is judged again, at no cost in tries, when its thread cannot be read just as the router decides', async () => {
    const ignore = { tool: 'decide', input: { decision: 'ignore', reason: 'Accepting failed.' } };
    const issue = await ask(() => [accept, ignore]);
    // As a chat does, where a message can be withdrawn.
    rig.control.sources.get('github').isWithdrawn = async () => {
      if (model.received.length === 1 && remoteIsDown) throw new SourceError('503', { kind: 'unclear' });
      return false;
    };
    remoteIsDown = true;

    await assert.rejects(judge(), /503/);
    const { state, tries } = await evalRow();
    assert.deepEqual([state, tries, model.received.length], ['pending', 0, 1]);

    remoteIsDown = false;
    await judge();
    await issue.expectReply(/On it/);
  });

  it('names the newest open tickets, and the older ones on request', async () => {
    await ask([{ tool: 'tickets', input: {} }, accept]);
    for (let count = 0; count < 12; count++) await github.as('owner').openIssue('@steward-bot fix it');
    await rig.poll();
    await rig.route();
    await github.as('owner').openIssue('@steward-bot fix the docs');
    await rig.poll();
    await rig.route({ accepts: false });
    await judge();
    const [first, second] = model.requests;
    assert.match(first.prompt, /Open in all: 13\. These are the newest \d+\.[^]*T-13 .*\n\nCall `tickets`/);
    assert.equal(second.results[0].match(/^- T-\d+/gm).length, 13);
  });

  it('says that the repository is empty, without asking the model', async () => {
    const issue = await ask([accept], { empty: true });
    await judge();
    await issue.expectReply('the repository has no commit yet');
    assert.equal(model.received.length, 0);
  });

  it('waits out an outage without using a try', async () => {
    await ask([{ fail: 503, message: 'Down for now' }]);
    await judge();
    const { state, tries, waits_for } = await evalRow();
    assert.deepEqual([state, tries, waits_for], ['pending', 0, 'model']);
  });

  it("names a retired model in the provider's words", async () => {
    const issue = await ask([{ fail: 404, message: 'That model was retired' }]);
    while ((await evalRow()).state === 'pending') await judge().catch(() => undefined);
    await issue.expectReply(/could not judge[^]*That model was retired/);
  });
});
