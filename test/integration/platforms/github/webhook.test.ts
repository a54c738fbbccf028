import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { createRequire } from 'node:module';
import { eventually } from '../../../support/eventually.ts';
import { signedHeaders } from '../../../support/github/state/webhooks.ts';
import { freePort } from '../../../support/ports.ts';
import { inline, openPull, useStage } from './stage.ts';

const secret = 'a webhook secret';

describe('webhooks from GitHub', () => {
  let github, connect, reader, owner, steward, webhook, listener, port;
  useStage((stage) => ({ github, connect, reader, owner } = stage));

  const address = (path = '/github') => `http://127.0.0.1:${port}${path}`;
  const connectHooked = (options = {}) =>
    connect({ pollInterval: 3_600_000, webhook: { host: '127.0.0.1', port, secret }, ...options });
  async function listen(options = {}) {
    await listener?.close();
    reader.source = await connectHooked(options);
    listener = await reader.source.listen({
      notify: async (hint) => void reader.hints.push(hint),
      trouble: assert.fail,
    });
  }

  beforeEach(async () => {
    [port, listener, steward] = [await freePort(), undefined, github.as('steward-bot')];
    await listen();
    webhook = github.addWebhook(address(), secret);
  });
  afterEach(() => listener.close());

  /** The triggers that the hints so far bring. With no hint there is no poll. */
  async function answer() {
    await webhook.idle();
    return reader.hints.length > 0 ? reader.poll() : [];
  }
  /** Answers hints until one brings a trigger. */
  const next = () => eventually(async () => (await answer())[0]);
  const texts = (triggers) =>
    triggers.map(({ text, change }) => text?.replace('A request\n\n', '') ?? change);
  const readFeeds = () => github.requests.filter(({ path }) => path.endsWith('/docs/issues')).length;

  async function watchedPull() {
    const pull = await openPull(steward);
    await answer();
    reader.watch(pull);
    return pull;
  }

  it('carry a whole story with no routine poll', async () => {
    await listen({ ciSettle: 1000 });
    const feeds = readFeeds();
    await owner.openIssue('@steward-bot fix it');
    assert.equal((await next()).addressee, 'steward');
    const pull = await watchedPull();
    await github.ci(pull.head(), 'test', 'failure', { log: 'boom' });
    assert.equal((await next()).failures[0].log, 'boom');
    await steward.push(pull.branch, { 'a.md': 'a' });
    assert.equal((await next()).head, pull.head());
    await github.ci(pull.head(), 'lint', 'success', { as: 'status' });
    assert.deepEqual((await next()).failures, []);
    await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'No', comments: [inline(1), inline(2)] });
    assert.equal((await next()).review.comments.length, 2);
    await owner.merge(pull);
    assert.equal((await next()).state, 'merged');
    assert.equal(readFeeds(), feeds);
    await reader.nothing(3);
  });

  it('cost three requests for an issue, two for a comment and none for a repeat', async () => {
    const cost = async () => {
      const before = github.requests.length;
      return [(await answer()).length, github.requests.length - before];
    };
    const issue = await owner.openIssue('@steward-bot fix it');
    assert.deepEqual(await cost(), [1, 3]);
    await owner.comment(issue, 'And this');
    assert.deepEqual(await cost(), [1, 2]);
    for (const { event, body } of webhook.deliveries) await deliver(event, body);
    assert.deepEqual(await cost(), [0, 0]);
  });

  it('give the same triggers in the same order when repeated and reversed', async () => {
    webhook.repeat = true;
    webhook.hold();
    const issue = await owner.openIssue('one');
    await owner.comment(issue, 'two');
    await owner.comment(issue, 'three');
    await owner.close(issue);
    await webhook.release({ reversed: true });
    const triggers = [];
    for (const hint of reader.hints.splice(0)) {
      reader.hints = [hint];
      triggers.push(...(await reader.poll()));
    }
    assert.deepEqual(texts(triggers), ['one', 'two', 'three', 'closed']);
  });

  it('leave what a lost delivery announced to the routine poll', async () => {
    webhook.drop = true;
    github.backdate(await owner.openIssue('lost'), 10);
    reader.startEarlier(60);
    webhook.drop = false;
    await owner.openIssue('heard');
    assert.deepEqual(texts(await answer()), ['heard']);
    assert.deepEqual(texts(await reader.poll(2)), ['lost']);
  });

  it('hint again until a lagging list shows the comment', async () => {
    const issue = await owner.openIssue('one');
    await answer();
    const lag = github.faults.lag();
    await owner.comment(issue, 'two');
    assert.deepEqual(await answer(), []);
    lag.clear();
    assert.equal((await next()).text, 'two');
  });

  it('find the conflict that a push to the base brings, once GitHub has worked it out', async () => {
    webhook.drop = true;
    const pull = await openPull(steward);
    await reader.poll();
    reader.watch(pull);
    await reader.poll();
    webhook.drop = false;
    github.faults.rewrite({ path: '/pulls/1', times: 1 }, (json) => ({ ...json, mergeable: null }));
    await owner.push('main', { 'docs/install.md': 'other\n' });
    assert.equal((await next()).kind, 'conflict');
  });

  it('tell a ticket of CI that had failed before it began to watch', async () => {
    webhook.drop = true;
    const pull = await openPull(owner);
    await github.ci(pull.head(), 'test', 'failure');
    await reader.poll();
    webhook.drop = false;
    reader.watch(pull);
    await steward.comment(pull, 'On it');
    assert.equal((await next()).kind, 'ci');
  });

  it("read the default branch's CI", async () => {
    reader.watchDefaultBranch = true;
    await github.ci(github.head('main'), 'test', 'failure');
    assert.equal((await next()).onDefaultBranch, true);
  });

  it('do not take a thread that is slow to appear for a deleted one', async () => {
    webhook.repeat = true;
    reader.watch(await steward.openIssue('one'));
    github.faults.fail({ path: '/issues/1' }, 404, 'Not Found');
    await webhook.idle();
    for (const hint of reader.hints.splice(0)) {
      reader.hints = [hint];
      await reader.nothing(1);
    }
  });

  async function deliver(event, body, headers = signedHeaders(event, body, secret)) {
    const response = await fetch(address(), { method: 'POST', headers, body });
    await response.text();
    return response.status;
  }

  describe('at the port', () => {
    const ours = () => ({ id: github.issues()[0].record.repository.id });
    const opened = () =>
      JSON.stringify({ issue: { number: 1, title: 'é😀\uFFFD' }, repository: ours() }, null, 3);
    beforeEach(async () => {
      webhook.drop = true;
      await owner.openIssue('one');
    });

    it('are taken as JSON or as a form', async () => {
      assert.equal(await deliver('issues', opened()), 202);
      assert.equal(await deliver('issues', `${new URLSearchParams({ payload: opened() })}`), 202);
      assert.ok(reader.hints.length >= 2);
    });

    it('hint at nothing when badly signed, malformed or about another repository', async () => {
      const body = opened();
      const signed = signedHeaders('issues', body, secret);
      // These bytes decode to the text that was signed.
      const mangled = Buffer.from(Buffer.from(body).toString('hex').replace('efbfbd', 'ff'), 'hex');
      assert.deepEqual(
        [
          await deliver('issues', body, { 'x-github-event': 'issues' }),
          await deliver('issues', body, signedHeaders('issues', body, 'another')),
          await deliver('issues', `${body} `, signed),
          await deliver('issues', mangled, signed),
          await deliver('issues', ''),
          await deliver('issues', '{'),
          await deliver('issues', JSON.stringify({ issue: { number: '../1' }, repository: ours() })),
          await deliver('issues', JSON.stringify({ issue: { number: 1 }, repository: { id: 7 } })),
          (await fetch(address())).status,
          (await fetch(address('/'), { method: 'POST', headers: signed, body })).status,
        ],
        [401, 401, 401, 401, 401, 400, 400, 202, 404, 404],
      );
      assert.deepEqual(reader.hints, []);
    });

    it('are refused before the end of an oversized body', async () => {
      for (const headers of [{ 'content-length': 30e6 }, { 'transfer-encoding': 'chunked' }]) {
        const sending = request(address(), { method: 'POST', headers }).on('error', () => {});
        sending.write(Buffer.alloc('content-length' in headers ? 1 : 5 * 1024 * 1024 + 1));
        assert.equal((await once(sending, 'response'))[0].statusCode, 413);
        sending.destroy();
      }
    });

    it("take all of GitHub's example payloads", async () => {
      const used =
        /^(issues|issue_comment|pull_request(_review(_comment)?)?|check_run|workflow_run|status|push|ping)$/;
      const events = createRequire(import.meta.url)('@octokit/webhooks-examples');
      const rang = [];
      for (const { name, examples } of events.filter(({ name }) => used.test(name))) {
        const before = reader.hints.length;
        for (const example of examples) {
          const body = JSON.stringify({ ...example, repository: { ...example.repository, ...ours() } });
          assert.equal(await deliver(name, body), 202, `${name} ${example.action}`);
        }
        if (reader.hints.length > before) rang.push(name);
      }
      assert.equal(rang.filter((name) => name !== 'ping').length, 9);
      assert.deepEqual(texts(await reader.poll()), ['one']);
    });

    it('name a busy port', async () => {
      const second = await connectHooked();
      await assert.rejects(second.listen({}), {
        name: 'SetupError',
        message: /in use.*github\.webhook\.port/,
      });
    });
  });
});
