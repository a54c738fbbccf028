import assert from 'node:assert/strict';
import { eventually } from '../support/eventually.ts';
import { report } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('a problem in `status`', () => {
  const stage = staged();
  const expectNone = () =>
    eventually(async () => (await stage.steward.status()).problems.length === 0, { what: 'no problem' });

  it('tells a failing source from a rate limit, until it reads again', async () => {
    const { github, steward } = stage;
    const outage = github.faults.down({ method: 'GET' });
    assert.match((await steward.expectProblem('sourceFailing')).message, /Cannot read from github/);

    const limit = github.faults.retryAfter({ method: 'GET' });
    outage.clear();
    assert.match((await steward.expectProblem('rateLimited')).message, /rate limit/);

    limit.clear();
    await expectNone();
  });

  it('costs an Eval, a clone and a turn no try when it is a rate limit', async () => {
    const { github, agent, steward } = stage;
    const limit = github.faults.retryAfter({ when: ({ path }) => !path.includes('.git/') });
    await steward.expectProblem('rateLimited');

    const [id] = /T-\d+/.exec(await steward.run('ask', 'Is the guide up to date?'));
    await report(await agent.nextTurn(), 'ready', { summary: 'It is.' });

    await steward.expectTicket(id, { outcome: 'completed' });
    limit.clear();
    await expectNone();
  });

  it('is due for a source that does not read after a restart', async () => {
    const { github, steward } = stage;
    await steward.stop();
    const outage = github.faults.down({ method: 'GET', path: '/issues' });
    const startedAt = Date.now();

    await steward.start();

    const source = (await steward.db()).selectFrom('sources').selectAll().where('name', '=', 'github');
    const { read_at, stale_at } = await source.executeTakeFirstOrThrow();
    assert.ok(read_at <= startedAt && startedAt < stale_at);
    outage.clear();
  });

  it('names a reply that keeps failing, until it is sent', async () => {
    const { github, steward } = stage;
    const { issue, id, turn } = await stage.working('is the guide up to date?');
    const refusal = github.faults.down({ method: 'POST', path: '/comments' });

    await report(turn, 'ready', { summary: 'It is.' });

    const { message } = await steward.expectProblem('replyFailing');
    assert.match(message, new RegExp(`^The result for ${id} has failed \\d+ times`));
    assert.ok(refusal.hits >= 3);

    refusal.clear();
    await issue.expectReply('It is.');
    await expectNone();
  });
});
