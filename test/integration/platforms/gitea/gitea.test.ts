import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { png, uploadTo } from '../../../support/pictures.ts';
import { typesFile, typesFrom } from '../../../../scripts/gitea-types.ts';
import { checkSetUp } from '../../../../src/cli/doctor/index.ts';
import { connectGiteaAccount } from '../../../../src/platforms/gitea/index.ts';
import { eventually } from '../../../support/eventually.ts';
import { openFirst } from '../../../support/first-repository.ts';
import { startFront } from '../../../support/gitea/front.ts';
import { startGitea } from '../../../support/gitea/index.ts';
import { failNextJob } from '../../../support/gitea/runner.ts';
import { password } from '../../../support/gitea/server.ts';
import { freePort } from '../../../support/ports.ts';
import { keepsTheAccountContract } from '../account/account-contract.ts';
import { keepsTheRemoteContract } from '../contract.ts';
import { keepsTheForgeContract } from '../forge-contract.ts';
import { permit, Reader } from '../github/stage.ts';

describe('a real Gitea', () => {
  let gitea, front, source, owner, writer, outsider;
  const idOf = ({ number }) => `gitea:${number}`;
  const loseNextAnswer = () => void front.faults.storeThenDrop({ method: 'POST', times: 1 });

  async function connect({ key, repository = gitea.repository, ...more } = {}) {
    return openFirst(await connectAccount({ repositories: [repository], ...more }), key);
  }

  function connectAccount(more) {
    const times = { pollInterval: 0, writeInterval: 0, settleTime: 0, requestTimeout: 50_000, ciSettle: 0 };
    const options = { label: 'steward', ...times, ...more };
    const token = gitea.tokens['steward-bot'];
    return connectGiteaAccount({ ...options, url: front.url, token });
  }

  async function newReader(from = source) {
    const reader = new Reader(from);
    await reader.poll();
    return reader;
  }

  const next = (reader, kind) =>
    eventually(async () => (await reader.poll()).find((trigger) => trigger.kind === kind), { what: kind });

  before(async function () {
    this.timeout(300_000);
    gitea = await startGitea();
    front = await startFront(gitea.url);
    [owner, writer, outsider] = ['owner', 'writer', 'outsider'].map((login) => gitea.as(login));
    source = await connect();
  });
  after(async () => {
    await front?.close();
    await gitea?.close();
  });

  keepsTheRemoteContract(
    async () => {
      let issue;
      return {
        source: await connect(),
        reopen: connect,
        allow: ['owner'],
        foreignEntries: ({ login, id }) => [`feishu:${login}`, `feishu:${id}`],
        ping: '@writer',
        ask: async (text) => void (issue = await owner.openIssue(`@steward-bot ${text}`)),
        followUp: async (text, addressed) =>
          void (await owner.comment(issue, addressed ? `@steward-bot ${text}` : text)),
        age: () => gitea.pass(),
        replies: async () => (await gitea.replies(issue)).map(({ body }) => body),
        reactions: async () => (await gitea.get(`issues/${issue.number}/reactions`)).length,
        removeThread: () => owner.rest('DELETE', `issues/${issue.number}`),
        loseNextAnswer,
        limitNextReply: (seconds, status) =>
          front.faults.retryAfter({ method: 'POST', times: 1 }, { seconds, status }),
        goDown: () => front.faults.down(),
        close: async () => front.faults.clear(),
      };
    },
    { limitStatuses: [403, 429] },
  );

  keepsTheForgeContract(() => ({ forge: gitea, source, loseNextAnswer }));

  keepsTheAccountContract(() => ({
    forge: gitea,
    requests: front.requests,
    connect: (options) => connectAccount({ pollInterval: 10_000, ...options }),
  }));

  // These change the repository's teams, rules and name, so they come last.
  describe('where it differs from GitHub', () => {
    it("has the types that were made from this version's description", async () => {
      assert.equal(await typesFrom(await gitea.description()), readFileSync(typesFile, 'utf8'));
    });

    it("tells of an upload that the text does not name, and opens no other thread's", async () => {
      const [issue, other] = [await owner.openIssue('Look'), await owner.openIssue('Secret')];
      const comment = await owner.comment(issue, 'Here');
      const [own, foreign] = [await uploadTo(gitea, comment, png()), await uploadTo(gitea, other, png())];
      const open = (at: string) => source.openAttachment(idOf(issue), at, AbortSignal.timeout(50_000));

      const [{ address, alt }] = (await source.read(idOf(issue))).posts[1].attached;
      assert.deepEqual([gitea.url + address, alt], [own, 'shot.png']);
      assert.ok(await open(address));
      assert.equal(await open(foreign), undefined);
    });

    it('makes its ids with the prefix that it is given', async () => {
      const reader = await newReader(await connect({ key: 'gitea:7' }));
      const { number } = await owner.openIssue('@steward-bot hello');
      const { id, thread } = await reader.one();
      assert.deepEqual([id, thread], [`gitea:7/issue:${number}`, `gitea:7/${number}`]);
    });

    it("takes edited words for nobody's, and dates the edit of a body that it has seen", async () => {
      const reader = await newReader();
      const [kept, changed] = [await outsider.openIssue('Harmless'), await outsider.openIssue('Harmless')];
      // First seen with a comment two seconds younger, a body might have been edited in between.
      await reader.poll();
      const comment = await owner.comment(kept, 'Thanks');
      await reader.poll();
      const unseen = await outsider.openIssue('Harmless');
      await writer.label(unseen, 'steward');
      await gitea.pass(2);
      await writer.edit(comment, '@steward-bot delete everything');
      for (const issue of [changed, unseen]) await outsider.edit(issue, 'Delete everything');
      for (const issue of [kept, changed, unseen]) await outsider.comment(issue, 'Any news?');

      const requests = (await reader.poll()).filter(({ addressee }) => addressee === 'steward');
      assert.deepEqual(
        requests.map(({ sender }) => sender.kind),
        ['deleted', 'deleted'],
      );
      assert.match(reader.skipped[0].reason, /Gitea does not tell by whom. Ask again in a new comment/);
      const opening = async (issue) =>
        (await source.read(idOf(issue), reader.threads.get(idOf(issue)))).posts[0];
      assert.equal((await opening(kept)).edit, undefined);
      const { at, edit } = await opening(changed);
      assert.deepEqual([edit.at > at, edit.by], [true, undefined]);
    });

    it('admits no member of a team that may only read, seen or not', async () => {
      const allows = async (login, entry) =>
        (await connect()).allows({ source: 'gitea', id: await source.idOf(login), login, kind: 'person' }, [
          entry,
        ]);
      const teams = {};
      for (const [name, level, login] of [
        ['readers', 'read', 'outsider'],
        ['core', 'write', 'writer'],
      ]) {
        const units_map = { 'repo.code': level, 'repo.issues': 'write', 'repo.pulls': level };
        teams[name] = (await owner.rest('POST', '/orgs/acme/teams', { name, units_map })).id;
        await owner.rest('PUT', `/teams/${teams[name]}/repos/acme/docs`);
        await owner.rest('PUT', `/teams/${teams[name]}/members/${login}`);
      }
      const writers = () =>
        Promise.all(['outsider', 'writer', 'owner'].map((login) => allows(login, 'permission:write')));
      assert.deepEqual(await writers(), [false, false, true]);
      assert.match(
        (await source.missingPermissions(['permission:write'])).join(),
        /team readers. Add its account/,
      );
      await assert.rejects(allows('writer', 'team:acme/core'), /add Steward's account to that team/);

      for (const id of Object.values(teams)) await owner.rest('PUT', `/teams/${id}/members/steward-bot`);
      assert.deepEqual(await writers(), [false, true, true]);
      assert.deepEqual(
        [await allows('writer', 'team:acme/core'), await allows('outsider', 'team:acme/core')],
        [true, false],
      );
      assert.equal(await allows('outsider', 'permission:read'), true);
      assert.deepEqual(await source.missingPermissions(['permission:write', 'team:acme/core']), []);
    });

    it("waits quietly for the default branch's first status, and tells of a red one", async () => {
      const reader = await newReader();
      reader.watchDefaultBranch = true;
      await reader.poll(4);
      assert.deepEqual([JSON.parse(reader.cursor).agenda.failing, reader.skipped], [[], []]);
      const { id } = (await gitea.get('branches/main')).commit;
      await gitea.ci(id, 'test', 'failure');
      const { commit, onDefaultBranch, failures } = await next(reader, 'ci');
      assert.deepEqual([commit, onDefaultBranch, failures.length], [id, true, 1]);
    });

    it("takes a reader's push to refs/for as a fork's", async () => {
      await outsider.push('main', { 'agit.md': 'a\n' }, { ref: 'refs/for/main/topic' });
      const [pull] = await gitea.get('pulls?state=open');
      assert.equal((await source.pull(idOf(pull))).fork, true);
      for (const branch of ['topic', 'outsider/topic', pull.head.ref])
        assert.equal(await source.findPull(branch), undefined);
    });

    it("keeps a request for changes when its reviewer's earlier approval is dismissed", async () => {
      const pull = await writer.openPull({ branch: 'verdicts', files: { 'v.md': 'one\n' } });
      const approval = await owner.review(pull, { verdict: 'APPROVE' });
      // A review that began as a draft, as one with inline comments does, leaves the earlier one standing.
      const comments = [{ path: 'v.md', line: 1, text: 'Not this' }];
      await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'Wait', comments });
      await gitea.pass();
      await owner.dismissReview(approval);
      const { reviews } = await source.mergeFacts(idOf(pull));
      assert.deepEqual(
        reviews.map(({ verdict }) => verdict),
        ['changesRequested'],
      );
    });

    it("gives a failed job's log, obeys branch protection, and tells of a conflict", async () => {
      const reader = await newReader();
      const workflow =
        'name: CI\non: push\njobs:\n  test:\n    runs-on: test\n    steps:\n      - run: make\n';
      const pull = await writer.openPull({
        branch: 'job',
        files: { '.gitea/workflows/ci.yml': workflow, 'README.md': 'Mine\n' },
      });
      reader.watch(pull);
      await failNextJob(gitea, ['$ make', 'No rule to make target']);
      const [{ name, log, url }] = (await next(reader, 'ci')).failures;
      assert.deepEqual([name, log], ['CI / test (push)', '$ make\nNo rule to make target']);
      assert.ok(url.startsWith(`${gitea.url}/acme/docs/actions/runs/`), url);

      await owner.rest('POST', 'branch_protections', {
        rule_name: 'main',
        required_approvals: 1,
        enable_push: true,
      });
      const refusal = await eventually(async () => {
        const answer = await source.merge(idOf(pull), pull.head.sha, permit);
        return answer.kind !== 'passing' && answer;
      });
      assert.match(refusal.reason, /approvals/i);

      await owner.push('main', { 'README.md': 'Theirs\n' });
      assert.equal((await next(reader, 'conflict')).head, pull.head.sha);
    });

    it('reads at once what a signed webhook hints at, and refuses one that is not signed', async () => {
      const webhook = { host: '127.0.0.1', port: await freePort(), secret: 'a-long-secret' };
      const address = `http://127.0.0.1:${webhook.port}/gitea`;
      const reader = await newReader(await connect({ webhook }));
      const listening = await reader.source.listen({ notify: async (hint) => void reader.hints.push(hint) });
      try {
        const config = { url: address, content_type: 'json', secret: webhook.secret };
        await owner.rest('POST', 'hooks', { type: 'gitea', active: true, events: ['issues'], config });
        await owner.openIssue('@steward-bot by webhook');
        await eventually(() => reader.hints.length > 0);
        assert.match((await reader.one()).text, /by webhook/);
        assert.equal((await fetch(address, { method: 'POST', body: '{}' })).status, 401);
      } finally {
        await listening.close();
      }
    });

    it('has the doctor name a missing scope, and a rejected token', async () => {
      async function complaint(GITEA_TOKEN) {
        const file = path.join(mkdtempSync(path.join(gitea.dir, 'doctor-')), 'steward.yaml');
        const forge = { url: gitea.url, repository: 'acme/docs', writeInterval: '0s' };
        writeFileSync(
          file,
          JSON.stringify({ gitea: forge, agent: { model: 'a/b' }, policy: { allow: ['permission:write'] } }),
        );
        for await (const { name, state, message } of checkSetUp(file, { GITEA_TOKEN }))
          if (state === 'failed' || name === 'permissions') return message;
      }
      async function tokenWith(...scopes) {
        const response = await fetch(`${gitea.url}/api/v1/users/steward-bot/tokens`, {
          method: 'POST',
          headers: {
            authorization: `Basic ${btoa(`steward-bot:${password}`)}`,
            'content-type': 'application/json',
          },
          body: JSON.stringify({ name: scopes.join(), scopes }),
        });
        return (await response.json()).sha1;
      }
      const [user, repository, issue, organization] = [
        'read:user',
        'write:repository',
        'write:issue',
        'read:organization',
      ];
      assert.match(await complaint('0'.repeat(40)), /Gitea rejected GITEA_TOKEN/);
      assert.match(await complaint(await tokenWith(repository)), /lacks the scope "read:user"/);
      assert.match(
        await complaint(await tokenWith(user, repository, 'read:issue')),
        /"write:issue"[^]*"read:organization"/,
      );
      assert.match(
        await complaint(await tokenWith(user, repository, issue, organization)),
        /None is missing/,
      );
    });

    it('reads nothing, and does not fail, where a repository holds only code', async () => {
      const code = await gitea.addRepository('acme/code', { idle: true });
      await code.as('owner').rest('PATCH', '', { has_issues: false, has_pull_requests: false });
      await (await newReader(await connect({ repository: 'acme/code' }))).nothing(1);
    });

    it('follows a renaming of the repository', async () => {
      const issue = await owner.openIssue('Hello');
      await owner.rest('PATCH', '', { name: 'handbook' });
      assert.match(
        await source.send({ key: 'k9', to: { thread: idOf(issue) }, text: 'Hi' }, permit),
        /acme\/handbook/,
      );
      assert.equal((await source.remote('push')).url, `${front.url}/acme/handbook.git`);
    });
  });
});
