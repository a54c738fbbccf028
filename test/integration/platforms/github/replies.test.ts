import assert from 'node:assert/strict';
import { eventually } from '../../../support/eventually.ts';
import { failsAs, idOf, inline, openPull, permit, useStage } from './stage.ts';

const replyTo = (thread, more = {}) => ({ key: 'k1', to: { thread: idOf(thread) }, text: 'Done', ...more });

describe('replying on GitHub', () => {
  let github, connect, source, reader, owner, writer, issue;
  useStage((stage) => ({ github, connect, source, reader, owner, writer } = stage));
  beforeEach(async () => void (issue = await owner.openIssue('@steward-bot fix it')));

  for (const fault of ['storeThenFail', 'storeThenDrop', 'cutBody']) {
    it(`is unclear after ${fault}, and then finds the comment`, async () => {
      github.faults[fault]({ method: 'POST', times: 1 });
      await assert.rejects(source.send(replyTo(issue), permit), failsAs('unclear'));
      assert.deepEqual(
        [await source.find(replyTo(issue))],
        issue.replies().map(({ url }) => url),
      );
    });
  }

  it('finds the 133rd comment of 150, by its key and its author', async () => {
    let url;
    for (let n = 1; n <= 150; n++) {
      if (n === 133) url = await source.send(replyTo(issue), permit);
      else if (n === 2) await source.send(replyTo(issue, { key: 'k', text: '<!-- steward:k1 -->' }), permit);
      else await writer.comment(issue, '<!-- steward:k1 -->');
    }
    assert.equal(await source.find(replyTo(issue)), url);
    assert.equal(await source.find(replyTo(issue, { key: 'k2' })), undefined);
    const reads = github.requests.filter(
      ({ method, path }) => method === 'GET' && path.endsWith('/1/comments'),
    );
    assert.deepEqual(
      reads.map(({ status }) => status),
      [200, 200, 200, 200],
    );
  });

  it('does not take a cut list for a miss', async () => {
    await source.send(replyTo(issue), permit);
    github.faults.cutBody({ path: '/comments' });
    await assert.rejects(source.find(replyTo(issue)), failsAs('unclear'));
  });

  it('cuts a long summary with an open fence, key intact', async () => {
    const reply = replyTo(issue, { text: `Log:\n\`\`\`\n${'@a line\n'.repeat(9000)}` });
    const url = await source.send(reply, permit);
    const [{ body }] = issue.replies();
    assert.ok(body.length <= 60_000);
    assert.match(body, /@a line\n```\n\n\*\(Cut here/);
    assert.equal(await source.find(reply), url);
  });

  it('posts once to a repository that was renamed', async () => {
    github.rename('acme/handbook');
    assert.deepEqual(
      [await source.send(replyTo(issue), permit)],
      issue.replies().map(({ url }) => url),
    );
  });

  it('calls a locked, deleted, transferred or unknown thread gone', async () => {
    github.faults.locked({ times: 1 });
    await assert.rejects(source.send(replyTo(issue), permit), failsAs('gone'));
    const moved = await owner.openIssue('two');
    github.deleteIssue(issue);
    github.transferIssue(moved);
    for (const thread of [issue, moved, { number: 99 }]) {
      await assert.rejects(source.send(replyTo(thread), permit), failsAs('gone'));
      await assert.rejects(source.find(replyTo(thread)), failsAs('gone'));
    }
  });

  it('does not call a thread gone when the whole repository is out of reach', async () => {
    github.faults.fail({}, 404, 'Not Found');
    await assert.rejects(source.send(replyTo(issue), permit), failsAs('refused'));
  });

  it('answers in an inline thread, or in the conversation once that is gone', async () => {
    const pull = await openPull(writer);
    const [first] = (await owner.review(pull, { verdict: 'COMMENT', comments: [inline(1)] })).comments;
    const to = { thread: idOf(pull), anchor: `${first.id}` };
    const [one, two] = [replyTo(pull, { to }), replyTo(pull, { to, key: 'k2' })];
    assert.equal(await source.send(one, permit), await source.find(one));
    await owner.deleteComment(first);
    assert.equal(await source.send(two, permit), await source.find(two));
    assert.deepEqual(
      pull.replies().map(({ inReplyTo }) => inReplyTo),
      [first.id, undefined],
    );
  });

  it('reviews inline, or in the body under the same permit when a position is rejected', async () => {
    const pull = await openPull(writer);
    const good = replyTo(pull, { comments: [inline(1)] });
    const bad = replyTo(pull, { key: 'k2', comments: [inline(99, 'Far off')] });
    let permits = 0;
    const counted = () => (permits++, permit());
    for (const reply of [good, bad])
      assert.equal(await source.send(reply, counted), await source.find(reply));
    const [placed, folded] = pull.replies();
    assert.deepEqual([placed.comments.length, placed.record.state, permits], [1, 'COMMENTED', 2]);
    assert.match(folded.body, /`docs\/install.md:99`\n\nFar off/);
  });

  it('reacts on whatever was written', async () => {
    const comment = await owner.comment(issue, 'two');
    const pull = await openPull(github.as('steward-bot'));
    const review = await owner.review(pull, { verdict: 'COMMENT', comments: [inline(1)] });
    const reply = await owner.replyInline(pull, review.comments[0].id, 'And');
    await writer.review(pull, { verdict: 'APPROVE' });
    const messages = await reader.poll();
    for (const message of [...messages, ...messages]) await source.react(message);
    for (const post of [issue, comment, review.comments[0], reply])
      assert.deepEqual(post.reactions(), ['eyes']);
    assert.deepEqual(pull.reactions(), []);
  });

  describe('the write lane', () => {
    it('asks for each permit in its turn, after the interval', async () => {
      const paced = await connect({ writeInterval: 100 });
      const turns = [];
      const noting = () => (turns.push([issue.replies().length, performance.now()]), permit());
      await Promise.all(['a', 'b'].map((key) => paced.send(replyTo(issue, { key }), noting)));
      assert.deepEqual(
        turns.map(([posted]) => posted),
        [0, 1],
      );
      assert.ok(turns[1][1] - turns[0][1] >= 100);
    });

    it('lets a reply follow the eyes at once, and makes up the pause afterwards', async () => {
      const eyes = { id: `github:issue:${issue.number}`, thread: replyTo(issue).to.thread };
      const slow = await connect({ writeInterval: 3_600_000 });
      await slow.react(eyes);
      await slow.send(replyTo(issue), permit);

      const paced = await connect({ writeInterval: 50 });
      const turns = [];
      const noting = () => (turns.push(performance.now()), permit());
      await paced.react(eyes);
      await Promise.all(['a', 'b'].map((key) => paced.send(replyTo(issue, { key }), noting)));
      assert.ok(turns[1] - turns[0] >= 100);
    });

    it("passes a permit's error through, and goes on", async () => {
      const stopped = new Error('stopped');
      await assert.rejects(
        source.send(replyTo(issue), () => Promise.reject(stopped)),
        (error) => error === stopped,
      );
      await source.send(replyTo(issue), permit);
      assert.equal(issue.replies().length, 1);
    });

    it("is unclear when the permit's signal or the time limit ends a request", async () => {
      const deadline = new AbortController();
      github.faults.afterStore({ method: 'POST' }, () => new Promise(() => deadline.abort()));
      await assert.rejects(
        source.send(replyTo(issue), async () => deadline.signal),
        failsAs('unclear'),
      );
      await assert.rejects(
        source.send(replyTo(issue), async () => deadline.signal),
        failsAs('refused'),
      );
      const hasty = await eventually(() => connect({ requestTimeout: 300 }).catch(() => undefined));
      await assert.rejects(hasty.send(replyTo(issue), permit), failsAs('unclear'));
    });
  });

  describe('rate limits', () => {
    it('makes no request of any kind during a Retry-After', async () => {
      github.faults.retryAfter({ times: 1 }, { seconds: 60 });
      const waits = ({ fault }) => fault.kind === 'rateLimited' && fault.wait > 0 && fault.wait <= 60_000;
      await assert.rejects(source.send(replyTo(issue), permit), waits);
      const before = github.requests.length;
      await assert.rejects(
        source.send(replyTo(issue), () => assert.fail('No permit is needed')),
        waits,
      );
      await assert.rejects(reader.poll(), waits);
      assert.equal(github.requests.length, before);
    });

    it('works again after the reset', async () => {
      github.faults.rateLimit({ times: 1 });
      await assert.rejects(source.send(replyTo(issue), permit), failsAs('rateLimited'));
      await eventually(() => source.send(replyTo(issue), permit).catch(() => undefined));
      assert.equal(issue.replies().length, 1);
    });
  });
});
