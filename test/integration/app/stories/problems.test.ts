import assert from 'node:assert/strict';
import { ask } from '../../../../src/app/commands/index.ts';
import { accept, report } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('a problem in `status`', () => {
  const open = inProcess();
  let stage;
  beforeEach(async () => (stage = await open()));

  const expectNone = () =>
    stage.until(async () => (await stage.steward.status()).problems.length === 0, { what: 'no problem' });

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
    const { github, steward } = stage;
    github.faults.retryAfter({ when: ({ path }) => !path.includes('.git/') });
    await steward.expectProblem('rateLimited');
    stage.onEval(async (turn) => {
      (await turn.request.code.fetch([])).bundle.destroy();
      await accept(turn);
    });

    await ask(stage.operator, 'Is the guide up to date?');
    await report(await stage.nextTurn(), 'ready', { summary: 'It is.' });

    await steward.expectTicket('T-1', { outcome: 'completed', turns: 1 });
    assert.equal(stage.evals.length, 1);
  });

  it('is due for a source that does not read after a restart', async () => {
    const db = await stage.steward.db();
    await db.updateTable('sources').set({ stale_at: 0 }).execute();
    stage.github.faults.down({ method: 'GET', path: '/issues' });
    const startedAt = Date.now();

    await stage.restart();

    const row = (name) =>
      db.selectFrom('sources').selectAll().where('name', '=', name).executeTakeFirstOrThrow();
    assert.ok(
      (await row('github')).read_at <= startedAt && startedAt < (await row('github/account')).stale_at,
    );
    assert.match((await stage.steward.expectProblem('sourceFailing')).message, /Cannot read from github/);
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
    await expectNone();
    await stage.expectReply(issue, 'It is.');
  });
});
