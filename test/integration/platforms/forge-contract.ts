import assert from 'node:assert/strict';
import { buffer } from 'node:stream/consumers';
import { eventually } from '../../support/eventually.ts';
import { png, uploadTo } from '../../support/pictures.ts';
import { permit, Reader } from './github/stage.ts';

/** What the contract needs of a forge. One serves all its tests, so each works on threads of its own. */
export interface ForgeStage {
  /** Connected as Steward. */
  source;
  /** The stand-in's driver, or the real forge's: `as(login)` and `ci`. */
  forge;
  /** The next write is stored, and its answer lost. */
  loseNextAnswer(): void;
}

const files = (name: string) => ({ [`${name}.md`]: 'one\ntwo\nthree\n' });

export function keepsTheForgeContract(stage: () => ForgeStage) {
  describe('as any forge', () => {
    let source, forge, owner, writer, reader, pull, thread;
    const idOf = ({ number }) => `${source.name}:${number}`;
    const head = async () => (await source.pull(thread)).head;
    /** Polls until a trigger of that kind comes. */
    const next = (kind: string) =>
      eventually(async () => (await reader.poll()).find((trigger) => trigger.kind === kind), { what: kind });

    before(async () => {
      ({ source, forge } = stage());
      [owner, writer, reader] = [forge.as('owner'), forge.as('writer'), new Reader(source)];
      await reader.poll();
    });

    for (const [how, point] of [
      ['a label', (issue) => writer.label(issue, 'steward')],
      ['an assignment', (issue) => writer.assign(issue, 'steward-bot')],
    ] as const) {
      it(`takes ${how} as a request by whoever made it`, async () => {
        const issue = await forge.as('outsider').openIssue('It is broken', { title: 'A bug' });
        assert.equal((await next('message')).addressee, 'nobody');
        await point(issue);
        const { sender, addressee, text } = await next('message');
        assert.deepEqual([sender.login, addressee, text], ['writer', 'steward', 'A bug\n\nIt is broken']);
      });
    }

    it('admits by permission those who may write, and no reader', async () => {
      const verdicts = [];
      for (const login of ['owner', 'writer', 'outsider']) {
        const person = { source: source.name, id: await source.idOf(login), login, kind: 'person' };
        verdicts.push([
          await source.allows(person, ['permission:write']),
          await source.allows(person, ['permission:admin']),
        ]);
      }
      assert.deepEqual(verdicts, [
        [true, true],
        [true, false],
        [false, false],
      ]);
      assert.equal(await source.idOf('nobody-here'), undefined);
    });

    it('finds the issue that it opened by its key', async () => {
      await owner.openIssue('<!-- steward:k1 -->');
      assert.equal(await source.findIssue('k1'), undefined);
      const opened = await source.openIssue({ key: 'k1', title: 'CI\nis red', body: 'Look' }, permit);
      assert.deepEqual([await source.findIssue('k1'), opened.title], [opened, 'CI is red']);
    });

    it('edits a reply, lists it among its own posts, and removes its copies', async () => {
      const reply = {
        key: 'k2',
        stamp: 's1',
        to: { thread: idOf(await owner.openIssue('Hello')) },
        text: 'One',
      };
      const url = await source.send(reply, permit);
      await source.send(reply, permit);
      assert.equal(await source.edit(url, { ...reply, text: 'Two' }), true);
      assert.equal(await source.removeCopies(reply), url);
      const posts = (await source.ownPosts(reply.to.thread)).map((post) => [
        post.url,
        post.key,
        post.stamp,
        post.text,
      ]);
      assert.deepEqual(posts, [[url, 'k2', 's1', 'Two']]);
    });

    it("opens an upload of the thread, and no other host's address", async () => {
      const issue = await owner.openIssue('Look');
      const address = await uploadTo(forge, issue, png());
      await owner.edit(issue, `Look: ![](${address})`);
      const open = (at: string) => source.openAttachment(idOf(issue), at, AbortSignal.timeout(50_000));

      assert.deepEqual(await buffer(await open(address)), png());
      assert.equal(await open(address.replace('127.0.0.1', 'localhost')), undefined);
      assert.equal(await open(new URL('/api/v1/user', address).href), undefined);
    });

    it("does not take a fork's branch for its own", async () => {
      const forked = await forge
        .as('outsider')
        .openPull({ branch: 'theirs', fork: true, files: files('theirs') });
      assert.equal(await source.findPull('theirs'), undefined);
      assert.equal((await source.pull(idOf(forked))).fork, true);
    });

    // A pull request is slow to make on a real forge, so these follow one, in order.
    describe('with a pull request', () => {
      const branch = 'steward/#12+(ui)';
      let origin, other;

      it('opens it once, whatever becomes of the answer', async () => {
        [origin, other] = [await owner.openIssue('one'), await owner.openIssue('two')];
        await writer.push(branch, files('a'));
        const draft = {
          branch,
          base: 'main',
          title: 'WIP: Fix',
          body: `Fixes #${other.number}`,
          closes: idOf(origin),
        };
        stage().loseNextAnswer();
        const opened = await source.openPull(draft, permit);
        assert.equal((await source.openPull(draft, permit)).id, opened.id);
        ({ pull, id: thread } = opened);
        assert.deepEqual([pull.state, pull.branch, pull.base, pull.fork], ['open', branch, 'main', false]);
        reader.watch(pull);
        await next('pull');
      });

      it("edits its text but for what a person has changed, and takes labels and a writer's review", async () => {
        const shown = () => owner.rest('GET', `pulls/${pull.number}`);
        assert.deepEqual(await source.editPull(thread, { title: 'Second', body: 'New words' }, permit), []);
        const { title, body } = await shown();
        assert.deepEqual(
          [title, body.split('\n\n').slice(1)],
          ['Second', ['New words', `Closes #${origin.number}`]],
        );
        async function afterAnEdit() {
          await owner.rest('PATCH', `pulls/${pull.number}`, {
            title: 'Mine',
            body: body.replace('New', 'My'),
          });
          return permit();
        }
        // The person edits while the write waits for its turn.
        assert.deepEqual(await source.editPull(thread, { title: 'Third', body: 'More' }, afterAnEdit), [
          'title',
          'body',
        ]);

        await owner.rest('POST', 'labels', { name: 'docs', color: '336699' });
        await source.addLabels(thread, ['docs'], permit);
        await source.requestReview(thread, 'writer', permit);
        await assert.rejects(source.requestReview(thread, 'acme/nobody', permit), {
          fault: { kind: 'gone' },
        });
        const last = await shown();
        assert.deepEqual(
          [last.title, last.labels[0].name, last.requested_reviewers[0].login],
          ['Mine', 'docs', 'writer'],
        );
      });

      it('tells of a red status, of the same after a push, and of a green one', async () => {
        assert.equal((await source.mergeFacts(thread)).ci, 'none');
        await forge.ci(await head(), 'test', 'failure', { as: 'status', log: '1 failing' });
        assert.deepEqual(
          (await next('ci')).failures.map(({ name, log }) => [name, log]),
          [['test', '1 failing']],
        );
        const commit = await writer.push(branch, files('b'));
        assert.equal((await next('pull')).head, commit);
        await forge.ci(commit, 'test', 'failure', { as: 'status' });
        assert.equal((await next('ci')).commit, commit);
        await forge.ci(commit, 'test', 'success', { as: 'status' });
        const green = await next('ci');
        assert.deepEqual([green.commit, green.failures], [commit, []]);
      });

      it('makes one message of a review, and answers in its inline thread', async () => {
        const comments = [{ path: 'a.md', line: 2, text: 'Why two?' }];
        await owner.review(handle(), { verdict: 'REQUEST_CHANGES', text: 'Not yet', comments });
        const message = await next('message');
        const [{ path, line, text, anchor }] = message.review.comments;
        assert.deepEqual(
          [message.sender.login, message.text, message.review.verdict, path, line, text],
          ['owner', 'Not yet', 'changesRequested', 'a.md', 2, 'Why two?'],
        );
        await source.react(message);
        const reply = { key: 'k3', to: { thread, anchor }, text: 'It follows one.' };
        const url = await source.send(reply, permit);
        assert.equal(await source.find(reply), url);
        const last = (await source.read(thread)).posts.at(-1);
        assert.deepEqual([last.own, last.text], [true, 'On a.md:2:\n\nIt follows one.']);
      });

      it('finds its own review after a lost answer, and that approves nothing', async () => {
        const comments = [{ path: 'b.md', startLine: 1, line: 2, text: 'Here', suggestion: '@both' }];
        const reply = { key: 'k4', to: { thread }, text: 'A review', comments, commit: await head() };
        stage().loseNextAnswer();
        await assert.rejects(source.send(reply, permit), { fault: { kind: 'unclear' } });
        assert.ok(await source.find(reply));
        const { text } = (await source.read(thread)).posts.find((post) => post.text.startsWith('A review'));
        assert.match(text, /1-2[^]*```(suggestion)?\n@both\n```/);
        assert.deepEqual(
          (await source.mergeFacts(thread)).reviews.map(({ reviewer }) => reviewer.login),
          ['owner'],
        );
      });

      it("gives the size, the CI and each reviewer's standing verdict", async () => {
        await owner.review(handle(), { verdict: 'APPROVE' });
        await owner.review(handle(), { verdict: 'COMMENT', text: 'Nice' });
        await owner.dismissReview(await writer.review(handle(), { verdict: 'APPROVE' }));
        const { changedLines, ci, reviews } = await source.mergeFacts(thread);
        assert.deepEqual([changedLines, ci], [6, 'passed']);
        assert.deepEqual(
          reviews.map(({ reviewer, verdict, commit, ofEarlierBase }) => [
            reviewer.login,
            verdict,
            commit,
            ofEarlierBase,
          ]),
          [['owner', 'approved', await head(), false]],
        );
      });

      it('merges exactly the commit, knows it when the answer is lost, and closes only its issue', async () => {
        const decided = async (commit: string, before = () => undefined) =>
          eventually(async () => {
            before();
            const answer = await source.merge(thread, commit, permit);
            return answer.kind !== 'passing' && answer;
          });
        assert.equal((await decided(pull.head)).kind, 'lasting');
        assert.deepEqual(await decided(await head(), stage().loseNextAnswer), { merged: true });
        assert.equal((await source.findPull(branch)).pull.state, 'merged');
        await eventually(async () => (await reader.poll()).some(({ state }) => state === 'merged'));
        const isOpen = async (issue) => (await source.read(idOf(issue))).thread.open;
        assert.deepEqual([await isOpen(origin), await isOpen(other)], [false, true]);
      });

      /** The stand-in's driver takes its own handles, and the real forge's only a number. */
      function handle() {
        return forge.pulls?.().find(({ number }) => number === pull.number) ?? pull;
      }
    });
  });
}
