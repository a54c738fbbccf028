import assert from 'node:assert/strict';
import { eventually } from '../../eventually.ts';
import type { ThreadHandle } from '../index.ts';
import { call, get, github, listed, statusOf, useFreshGitHub } from './fresh-github.ts';

describe('GitHub stand-in: faults', () => {
  useFreshGitHub();
  let issue: ThreadHandle;
  const once = { method: 'POST', path: '/comments', times: 1 };
  const post = () => statusOf('POST issues/1/comments', { body: 'Hello' });

  beforeEach(async () => {
    issue = await github.as('owner').openIssue('Talk');
  });

  it('is down for the matching account until cleared, and stores nothing', async () => {
    const outage = github.faults.down({ login: 'steward-bot' });
    assert.deepEqual([await post(), await post()], [503, 503]);
    assert.equal(await statusOf('GET issues', undefined, 'owner'), 200);
    outage.clear();
    github.faults.refuse(once);
    await assert.rejects(post());
    assert.deepEqual([outage.hits, issue.replies().length, await post()], [2, 0, 201]);
  });

  it('stores a write and then loses the answer, in three ways', async () => {
    github.faults.storeThenFail(once);
    assert.equal(await post(), 500);
    github.faults.storeThenDrop(once);
    await assert.rejects(post(), /fetch failed/);
    github.faults.cutBody(once);
    await assert.rejects(post(), /terminated/);
    assert.equal(issue.replies().length, 3);
    assert.deepEqual(
      github.requests.map(({ status }) => status),
      [500, undefined, 201],
    );
  });

  it('throttles with the headers that say for how long', async () => {
    github.faults.retryAfter({ times: 1 }, { seconds: 60, status: 429 });
    const secondary = await call('GET issues');
    assert.deepEqual([secondary.status, secondary.headers.get('retry-after')], [429, '60']);

    github.faults.rateLimit();
    const { status, headers } = await call('GET issues');
    assert.deepEqual([status, headers.get('x-ratelimit-remaining')], [403, '0']);
    await eventually(async () => (await statusOf('GET issues')) === 200);
    assert.ok(Date.now() >= Number(headers.get('x-ratelimit-reset')) * 1000);
  });

  it('keeps new items out of lists while they lag', async () => {
    await github.as('owner').comment(issue, 'Early');
    const lag = github.faults.lag();
    const late = await github.as('owner').comment(issue, 'Late');
    assert.deepEqual(await listed('issues/comments', 'body'), ['Early']);
    assert.equal((await get(`issues/comments/${late.id}`)).body, 'Late');
    lag.clear();
    assert.deepEqual(await listed('issues/comments', 'body'), ['Early', 'Late']);
  });

  it('slips a malformed item into a list', async () => {
    github.faults.malformedItem({ path: '/issues' });
    assert.deepEqual(await listed('issues', 'id'), ['malformed', issue.id]);
  });

  it('runs hooks before a write is stored and before it is answered', async () => {
    const moments = [];
    const note = async (request) => moments.push([await listed('issues/1/comments', 'body'), request.status]);
    github.faults.before(once, note);
    github.faults.afterStore(once, note);
    await post();
    assert.deepEqual(moments, [
      [[], undefined],
      [['Hello'], undefined],
    ]);
  });
});
