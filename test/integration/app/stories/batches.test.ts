import assert from 'node:assert/strict';
import { reviewBatches } from '../../../../src/app/batches/review-batches.ts';
import { retryBatch, startBatch, stopBatch } from '../../../../src/app/commands/batches.ts';
import { batchDetail } from '../../../../src/app/queries/batches.ts';
import { queryStats } from '../../../../src/app/queries/stats.ts';
import { accept, deliver, report, sh } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('a batch over several repositories', () => {
  const open = inProcess({ github: { repository: 'acme/*' }, maxWorkers: 9 });
  const withLibs = { repositories: ['acme/lib-a', 'acme/lib-b'] };
  const order = { pattern: 'acme/*', text: 'Add a licence.' };
  const tableOf = async (stage) =>
    (await batchDetail(await stage.steward.db(), 'B-1')).members.map(
      ({ repository, state, pullRequest, detail }) => [repository, state, pullRequest ?? detail],
    );

  it("works in each under that one's own policy, and opens no pull request where nothing changes", async () => {
    const stage = await open(
      { repositories: { 'acme/lib-b': { policy: { planFirst: 'always' } } } },
      withLibs,
    );
    await stage.github.as('owner').push('main', { 'only-in-docs.md': 'Here.\n' });
    await startBatch(stage.operator, order);

    const turns = [await stage.nextTurn(), await stage.nextTurn(), await stage.nextTurn()];
    // Requests that are judged side by side get their tickets in any order.
    const { members } = await batchDetail(await stage.steward.db(), 'B-1');
    const [docs, libA, libB] = ['acme/docs', ...withLibs.repositories].map((name) => {
      const { ticket } = members.find(({ repository }) => repository === name);
      return turns.find(({ id }) => id.ticket === ticket);
    });
    await deliver(docs);
    const pull = await stage.expectPullRequest();
    assert.doesNotMatch(await sh(libA, 'ls'), /only-in-docs/);
    const judged = stage.evals[Number(libA.id.ticket.slice(2)) - 1];
    assert.doesNotMatch(judged.prompt + libA.prompt, new RegExp(`acme/(docs|lib-b)|${docs.id.ticket}\\b`));
    await report(libA, 'ready', { summary: 'It has one.' });
    await report(libB, 'plan');
    await stage.settle();

    const [waiting, ...others] = await tableOf(stage);
    assert.deepEqual(waiting.slice(0, 2), ['acme/lib-b', 'approval']);
    assert.deepEqual(others, [
      ['acme/docs', 'review', pull.url],
      ['acme/lib-a', 'unchanged', 'It has one.'],
    ]);
    await stage.github.as('owner').merge(pull);
    await stage.steward.expectTicket(docs.id.ticket, { outcome: 'merged' });
    assert.deepEqual((await tableOf(stage))[1], ['acme/docs', 'merged', pull.url]);
  });

  it('has pull requests that count in the stats, though they are merged or closed after it was stopped', async () => {
    const stage = await open({}, { repositories: ['acme/lib-a'] });
    const [docs, lib] = [stage.github, stage.github.in('acme/lib-a')];
    async function figures() {
      await stage.settle();
      const { pullRequests, merged, closed, timeToMerge } = await queryStats(stage.operator.ledger.db);
      return [pullRequests, merged, closed, timeToMerge.count];
    }
    await startBatch(stage.operator, order);
    for (const turn of [await stage.nextTurn(), await stage.nextTurn()]) await deliver(turn);
    await stage.settle();
    await stopBatch(stage.operator, 'B-1');
    assert.deepEqual(await figures(), [2, 0, 0, 0]);

    await docs.as('owner').merge(await docs.expectPullRequest());
    await lib.as('owner').close(await lib.expectPullRequest());

    assert.deepEqual(await figures(), [2, 1, 1, 1]);
  });

  it('counts a request that gets no ticket as failed, and has it judged again at a retry', async () => {
    const stage = await open({ budgets: { evalTries: 1 } }, { repositories: ['acme/lib-a'] });
    const answers = [];
    stage.onEval(async (turn) => {
      if (turn.prompt.includes('acme/docs')) return accept(turn, { base: 'develop' });
      answers.push((await turn.call('decide', { decision: 'ignore', reason: 'Why bother.' })).text);
    });
    await startBatch(stage.operator, order);
    await stage.settle();
    await stage.control.ledger.transact(reviewBatches);

    const [docs, lib] = await tableOf(stage);
    assert.match(docs.join(), /failed,.*no branch `develop`/);
    assert.match(lib.join(), /failed,The router could not judge it/);
    assert.deepEqual(answers, ['For this message you may only decide: accept.']);

    stage.onEval(accept);
    await retryBatch(stage.operator, 'B-1');
    await stage.settle();
    assert.deepEqual(
      (await tableOf(stage)).map(([, state]) => state),
      ['working', 'working'],
    );
    assert.deepEqual((await stage.steward.status()).problems, []);
  });
});
