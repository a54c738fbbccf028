import assert from 'node:assert/strict';
import { Trials } from '../../../../src/app/trials/trials.ts';
import { holdClock, passTime, releaseClock } from '../../../support/clock.ts';
import { mandateWords } from '../../../support/labelled-router.ts';
import { deliver } from '../../../support/parts.ts';
import { watchTables } from '../../../support/trials.ts';
import { inProcess } from './stage.ts';
import { PlayedEval } from './turns.ts';

describe('a trial of past requests', () => {
  const open = inProcess();
  beforeEach(holdClock);
  afterEach(releaseClock);

  async function replay(stage, play: (turn: PlayedEval) => unknown, request = {}) {
    const judge = async (asked, signal) => (await play(new PlayedEval(asked, signal)), {});
    const routers = { models: ['a/b'], atOnce: 1, of: async () => ({ kind: 'agent', judge }), close() {} };
    const trials = new Trials({ ...stage.stepper.rig.app, routersFor: async () => routers });
    return trials.ended((await trials.start(stage.operator, { cases: 'past', ...request })).id);
  }

  const decide = (turn, decision, more = {}) =>
    turn.call('decide', { decision, reason: 'So.', reply: 'Nearly done.', ...mandateWords, ...more });

  it('shows the router the very prompts that it had then, and the decisions that would change', async () => {
    const stage = await open();
    const { github } = stage;
    const owner = github.as('owner');
    await assert.rejects(replay(stage, assert.fail), /decided nothing there yet/);
    const later = <Step>(step: () => Step) => (passTime(5000), step());
    const route = (turn) => {
      const message = turn.prompt.split('The message to judge').at(-1);
      if (message.includes('how is')) return decide(turn, 'answer');
      if (message.includes('drop T-2')) return decide(turn, 'stop', { ticket: 'T-2' });
      return decide(turn, 'accept', { paths: ['docs/**'] });
    };
    stage.onEval(route);

    const first = await github.as('outsider').openIssue('The guide has a typo');
    const request = await later(() => owner.comment(first, '@steward-bot fix this, in docs/ only'));
    await stage.acknowledged(first);
    const turn = await stage.nextTurn();
    const asking = await later(() => owner.openIssue('@steward-bot how is T-1?'));
    await stage.expectReply(asking, 'Nearly done.');
    await later(() => deliver(turn));
    const pull = await stage.expectPullRequest();
    await first.expectReply(pull.url);
    const second = await later(() => stage.request('mend the links'));
    await later(() => owner.comment(asking, '@steward-bot we can drop T-2, and keep T-1'));
    await stage.expectReply(asking, 'Stopped T-2');
    await later(() => owner.merge(pull));
    await later(() => owner.edit(request, '@steward-bot that was for the docs'));
    await later(() => github.as('outsider').comment(second.issue, 'A late remark'));
    await stage.settle();
    const then = stage.evals.map(({ prompt }) => prompt).reverse();
    assert.equal(then.length, 4);

    const shown = [];
    const changedTables = await watchTables(stage.operator.ledger.db);
    const same = await replay(stage, (again) => (shown.push(again.prompt), route(again)));
    const other = await replay(stage, (again) => decide(again, 'accept', { paths: ['docs'] }));

    assert.deepEqual(shown, then);
    assert.deepEqual(await changedTables(), ['audit', 'model_requests', 'usage']);
    assert.deepEqual([same.state, same.score.accuracy, same.changes], ['finished', 100, []]);
    assert.deepEqual(
      other.changes.map(({ expected, decided }) => [expected, decided.decision]),
      [
        [[{ decision: 'stop', ticket: 'T-2' }], 'accept'],
        [[{ decision: 'answer' }], 'accept'],
      ],
    );
    assert.equal(other.changes[1].url, asking.url);
    await stage.settle();
    assert.equal(stage.evals.length, 4);
  });

  it('keeps later code and threads from the router, and skips a thread that is gone', async () => {
    const stage = await open();
    const { github } = stage;
    passTime(60_000);
    const gone = await stage.request('fix the links');
    await stage.request('add a page');
    passTime(60_000);
    await github.as('owner').push('main', { 'docs/new-page.md': 'Done.\n' });
    const later = await github.as('owner').openIssue('A later report');
    github.deleteIssue(gone.issue);
    const seen = {};

    const report = await replay(stage, async (turn) => {
      seen.list = (await turn.call('grep', { text: '.md' })).text;
      seen.read = await turn.call('read', { thread: later.url }).catch(String);
      const { start, bundle } = await turn.request.code.fetch([]);
      bundle.destroy();
      seen.history = [(await turn.call('history')).text, start.slice(0, 7)];
      await decide(turn, 'accept');
    });

    assert.match(seen.list, /README.md/);
    assert.doesNotMatch(seen.list, /new-page/);
    assert.match(seen.read, /no such thread/);
    assert.equal(/[0-9a-f]{7}/.exec(seen.history[0])[0], seen.history[1]);
    assert.deepEqual(
      [report.state, report.score.right, report.skipped.map(({ url }) => url)],
      ['finished', 1, [gone.issue.url]],
    );
  });

  it('does not pass for complete when the forge fails to give a thread', async () => {
    const stage = await open();
    const { issue } = await stage.request('fix the links');
    await stage.request('add a page');
    stage.github.faults.fail({ path: new RegExp(`/issues/${issue.number}$`) }, 502, 'Bad Gateway');

    const { state, score, skipped } = await replay(stage, (turn) => decide(turn, 'accept'));
    stage.github.faults.clear();

    assert.deepEqual([state, score.right, skipped.map(({ url }) => url)], ['stopped', 1, [issue.url]]);
  });
});
