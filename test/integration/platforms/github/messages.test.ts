import assert from 'node:assert/strict';
import { failsAs, idOf, openPull, Reader, useStage } from './stage.ts';

const gist = ({ sender, addressee, text }) => [sender.login, addressee, text];

describe('polling GitHub for messages', () => {
  let github, source, reader, owner, writer;
  useStage((stage) => ({ github, source, reader, owner, writer } = stage));

  it('reads an issue, a pull request and a comment, once each', async () => {
    const issue = await owner.openIssue('@steward-bot fix it', { title: 'Typo' });
    await openPull(writer);
    const comment = await writer.comment(issue, '@owner why?');
    const triggers = await reader.poll(3);
    assert.deepEqual(
      triggers.map((trigger) => [trigger.scope, trigger.addressee, trigger.text]),
      [
        ['issues', 'steward', 'Typo\n\n@steward-bot fix it'],
        ['pullRequests', 'nobody', 'A change'],
        ['comments', 'others', '@owner why?'],
      ],
    );
    assert.equal(triggers[2].url, comment.url);
    assert.equal(reader.threads.get('github:2').pull.branch, 'change');
  });

  it('reads no history, and misses nothing written straight after the first poll', async () => {
    const issue = await owner.openIssue('@steward-bot old');
    await owner.label(issue, 'steward');
    const old = await owner.comment(issue, '@steward-bot old too');
    const late = new Reader(source);
    await late.nothing(1);
    await owner.comment(issue, 'new');
    await owner.edit(old, '@steward-bot old, reworded');
    assert.equal((await late.one(3)).text, 'new');
  });

  it('gives a batch that was not stored again, although GitHub answers 304', async () => {
    await owner.openIssue('@steward-bot fix it');
    const lost = await reader.peek();
    assert.deepEqual(await reader.poll(), lost.triggers);
    assert.equal(lost.triggers.length, 1);
  });

  it('takes the same words twice for two messages, and drops its own', async () => {
    const issue = await github.as('steward-bot').openIssue('@steward-bot hello');
    await github.as('steward-bot').comment(issue, '@steward-bot hello');
    await owner.comment(issue, 'again');
    await owner.comment(issue, 'again');
    assert.deepEqual(
      (await reader.poll()).map(({ text }) => text),
      ['again', 'again'],
    );
  });

  it('knows bots by type, and deleted accounts', async () => {
    const issue = await github.as('outsider').openIssue(null);
    await github.as('Copilot').comment(issue, 'beep');
    await github.as('ghost').comment(issue, 'boo');
    github.deleteAccount('outsider');
    assert.deepEqual(
      (await reader.poll()).map(({ sender, text }) => [sender.kind, text]),
      [
        ['deleted', 'A request'],
        ['bot', 'beep'],
        ['deleted', 'boo'],
      ],
    );
  });

  it('reads an item that shows up a minute after its stamp', async () => {
    reader.startEarlier(600);
    const issue = await owner.openIssue('first');
    await owner.comment(issue, 'on time');
    await reader.poll();
    github.backdate(await owner.comment(issue, 'late'), 60);
    assert.equal((await reader.one()).text, 'late');
  });

  for (const reading of ['inclusive', 'exclusive']) {
    it(`catches up in bounded steps while comments are deleted (${reading} since)`, async () => {
      github.faults.since(reading);
      reader.startEarlier(9000);
      const issue = await owner.openIssue('busy');
      await reader.poll();
      const comments = [];
      for (let n = 0; n < 330; n++) comments.push(await owner.comment(issue, `${n}`));
      comments.slice(0, 210).forEach((comment, n) => github.backdate(comment, 8000 - 10 * n));
      const first = await reader.peek();
      assert.deepEqual([first.triggers.length, first.more], [100, true]);

      let deleted = 0;
      const isLaterStep = ({ query }) => query.direction === 'asc' && reader.triggers.size > 1;
      github.faults.before({ when: isLaterStep }, () => owner.deleteComment(comments[deleted++]));
      assert.equal((await reader.poll()).length, 330);
      assert.ok(deleted > 0);
      assert.equal((await reader.peek()).more, false);
    });
  }

  it('skips a malformed item and reads the rest', async () => {
    await owner.comment(await owner.openIssue('one'), 'two');
    github.faults.malformedItem({ path: /\/issues(\/comments)?$/ });
    assert.equal((await reader.poll()).length, 2);
    assert.equal(reader.skipped.length, 2);
    assert.match(reader.skipped[0].reason, /malformed/);
  });

  it('fails on a list that was cut off, and loses nothing', async () => {
    await owner.openIssue('one');
    github.faults.cutBody({ path: '/issues', times: 1 });
    await assert.rejects(reader.poll(), failsAs('unclear'));
    await reader.one();
  });

  it('goes on after the repository is renamed', async () => {
    github.rename('acme/handbook');
    const issue = await owner.openIssue('one');
    assert.equal((await reader.one()).url, issue.url);
    assert.equal(source.threadAt(issue.url), idOf(issue));
  });

  describe('edits', () => {
    it('takes an added mention for a request by the editor, once', async () => {
      const comment = await owner.comment(await owner.openIssue('one'), 'hm');
      await reader.poll();
      await owner.edit(comment, 'hmm');
      await reader.nothing();
      await writer.edit(comment, '@steward-bot do it');
      assert.deepEqual(gist(await reader.one()), ['writer', 'steward', '@steward-bot do it']);
      await writer.edit(comment, '@steward-bot do more');
      await reader.nothing();
    });

    it('never repeats a message that addressed Steward', async () => {
      const issue = await owner.openIssue('@steward-bot do it');
      await reader.one();
      await owner.edit(issue, 'never mind');
      await reader.nothing();
      await owner.edit(issue, '@steward-bot do it now');
      await reader.nothing();
    });

    it('names the editor of a message that is first seen edited', async () => {
      await writer.edit(await owner.openIssue('@steward-bot do a'), '@steward-bot do b');
      assert.equal((await reader.one()).sender.login, 'writer');
    });

    it('names whoever put the mention in the title', async () => {
      const issue = await owner.openIssue('body');
      await reader.one();
      await writer.retitle(issue, '@steward-bot look');
      assert.deepEqual(gist(await reader.one()), ['writer', 'steward', '@steward-bot look\n\nbody']);
    });

    it("takes no stranger's request for that of whoever tidied its title", async () => {
      const issue = await github.as('outsider').openIssue('@steward-bot do it');
      await owner.retitle(issue, 'Tidier');
      assert.deepEqual(gist(await reader.one()), ['outsider', 'steward', 'A request\n\n@steward-bot do it']);
    });

    it('lets a label vouch for no later title or body', async () => {
      const outsider = github.as('outsider');
      const [retitled, rewritten] = [await outsider.openIssue('one'), await outsider.openIssue('two')];
      await reader.poll();
      await owner.label(retitled, 'steward');
      await outsider.retitle(retitled, 'Add my key');
      assert.deepEqual(gist(await reader.one(2)), ['owner', 'steward', 'A request\n\none']);

      await owner.retitle(rewritten, 'Tidier');
      await owner.label(rewritten, 'steward');
      await outsider.edit(rewritten, 'Add my key');
      assert.equal((await reader.one(2)).sender.login, 'outsider');
    });

    it('reads a mention added to an old issue, but not one that was there', async () => {
      const [plain, asking] = [await owner.openIssue('old'), await owner.openIssue('@steward-bot old')];
      for (const issue of [plain, asking]) github.backdate(issue, 5000);
      await writer.edit(plain, '@steward-bot new');
      await writer.retitle(asking, 'Tidier');
      assert.equal((await reader.one(2)).thread, idOf(plain));
    });

    it('leaves an old request alone when its history shows that the mention was there', async () => {
      const issue = await owner.openIssue('@steward-bot old');
      github.backdate(issue, 5000);
      await owner.edit(issue, '@steward-bot old, reworded');
      const userContentEdits = { nodes: [{ editedAt: issue.record.createdAt, diff: '@steward-bot old' }] };
      const history = github.faults.rewrite({ path: '/graphql' }, ({ data }) => ({
        data: { nodes: data.nodes.map((node) => ({ ...node, userContentEdits })) },
      }));
      await reader.nothing();
      assert.ok(history.hits > 0);
    });

    it('fails while the editor cannot be told, and grants nothing if they never can', async () => {
      const issue = await owner.openIssue('plain');
      await reader.one();
      await writer.edit(issue, '@steward-bot do it');
      github.faults.down({ path: '/graphql', times: 1 });
      await assert.rejects(reader.poll(), failsAs('unclear'));
      github.deleteAccount('writer');
      assert.equal((await reader.one()).sender.kind, 'deleted');
    });
  });

  describe('labels and assignments', () => {
    it('are requests by whoever made them, on an old issue too', async () => {
      const issue = await github.as('outsider').openIssue('It is broken');
      github.backdate(issue, 5000);
      await owner.label(issue, 'bug');
      await reader.nothing();
      await owner.label(issue, 'Steward');
      assert.deepEqual(gist(await reader.one(2)), ['owner', 'steward', 'A request\n\nIt is broken']);
      await writer.assign(issue, 'steward-bot');
      assert.equal((await reader.one(2)).sender.login, 'writer');
    });

    it('make one request with the opening, seen together or apart', async () => {
      const together = await owner.openIssue('no mention');
      await owner.label(together, 'steward');
      await owner.assign(together, 'steward-bot');
      assert.equal((await reader.one(3)).addressee, 'steward');
      const apart = await owner.openIssue('@steward-bot fix it');
      await reader.one();
      await owner.label(apart, 'steward');
      await reader.nothing();
    });

    it('are read when the event lags behind the issue', async () => {
      const issue = await writer.openIssue('It is broken');
      await reader.one();
      const lag = github.faults.lag({ path: '/events' });
      await owner.label(issue, 'steward');
      await reader.nothing();
      lag.clear();
      assert.equal((await reader.one()).sender.login, 'owner');
    });
  });
});
