import assert from 'node:assert/strict';
import { startScriptedAgent } from '../support/agent/index.ts';
import { eventually } from '../support/eventually.ts';
import { startGitea } from '../support/gitea/index.ts';
import { startGitHub } from '../support/github/index.ts';
import { accept, deliver, report, sh } from '../support/parts.ts';
import { freePort } from '../support/ports.ts';
import { bestSandbox } from '../support/sandbox.ts';
import { posts, startSlack } from '../support/slack/index.ts';
import { thriftyEnv } from '../support/stage.ts';
import { Steward } from '../support/steward.ts';
import { sharedTemporal } from '../support/temporal.ts';

describe('Steward on a real Gitea, with GitHub and Slack beside it', function () {
  // The story takes seconds. The limits are for a machine that is busy with much else.
  this.timeout(300_000);
  const until = (what, check) => eventually(check, { what, timeout: 120_000 });
  let gitea, github, slack, agent, steward;

  before(async () => {
    const temporal = sharedTemporal();
    gitea = await startGitea();
    await gitea.addRepository('acme/lib', { withReadme: true });
    github = await startGitHub();
    slack = await startSlack();
    agent = await startScriptedAgent({});
    agent.onEval((turn) => accept(turn, { merge: true }));
    const { address, newNamespace } = await temporal;
    const times = { pollInterval: '500ms', ciSettle: '0s', writeInterval: '0s' };
    steward = await Steward.create(
      {
        gitea: { url: gitea.url, repository: [gitea.repository, 'acme/lib'], ...times },
        github: { repository: 'acme/*', apiUrl: github.url, ...times },
        repositories: { 'github:acme/docs': { workspace: { check: 'test ! -e docs/a.md' } } },
        slack: {
          apiUrl: slack.apiUrl,
          writeInterval: '0s',
          settleTime: '200ms',
          repositories: { [slack.team.id]: 'gitea:acme/docs' },
        },
        agent: { ...agent.settings, sandbox: bestSandbox },
        policy: { allow: ['permission:write', 'slack:U0ALICE'], merge: { auto: true } },
        panel: { port: await freePort() },
      },
      {
        GITHUB_TOKEN: 'token-steward-bot',
        GITEA_TOKEN: gitea.tokens['steward-bot'],
        TEMPORAL_ADDRESS: address,
        TEMPORAL_NAMESPACE: await newNamespace(),
        ...slack.env,
        ...thriftyEnv,
      },
    );
    await steward.start();
  });
  after(async () => {
    await steward?.close();
    await agent?.close();
    await gitea?.close();
    await github?.close();
    await slack?.close();
  });

  it('takes a mention through a red status and a review to a merge', async () => {
    const owner = gitea.as('owner');
    const issue = await owner.openIssue('@steward-bot fix the docs, and merge');
    await deliver(await agent.nextTurn(), { 'docs/a.md': 'one\n' }, { resolves: true });
    const pull = await until('a pull request', async () => (await gitea.get('pulls?state=open'))[0]);
    // Gitea shows a new head before it has taken the push in, and would then outdate a review of it.
    const headAfter = (commit) =>
      until('a push', async () => {
        const { sha } = (await gitea.get(`pulls/${pull.number}`)).head;
        const events = await gitea.get(`issues/${pull.number}/timeline`);
        const isTakenIn = events?.some(({ type, body }) => type === 'pull_push' && body.includes(sha));
        return sha !== commit && isTakenIn && sha;
      });

    await gitea.ci(pull.head.sha, 'test', 'failure', { log: 'a.md is too short' });
    const fix = await agent.nextTurn();
    assert.match(fix.prompt, /a\.md is too short/);
    await deliver(fix, { 'docs/a.md': 'one\ntwo\n' }, { resolves: true });
    const fixed = await headAfter(pull.head.sha);

    const comments = [{ path: 'docs/a.md', line: 2, text: 'Say three as well.' }];
    await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'Nearly.', comments });
    const followUp = await agent.nextTurn();
    assert.match(followUp.prompt, /Say three as well/);
    await deliver(followUp, { 'docs/a.md': 'one\ntwo\nthree\n' }, { resolves: true });
    await gitea.ci(await headAfter(fixed), 'test', 'success');
    await owner.review(pull, { verdict: 'APPROVE' });

    await until('the merge', async () => (await steward.ticket('T-1')).outcome === 'merged');
    assert.equal(await gitea.file('main', 'docs/a.md'), 'one\ntwo\nthree\n');
    assert.equal((await gitea.get(`pulls/${pull.number}`)).merged_by.login, 'steward-bot');
    // Gitea shows the merge before it closes the issue.
    await until('the closing', async () => (await gitea.get(`issues/${issue.number}`)).state === 'closed');
    const [acknowledgement, result] = await gitea.replies(issue);
    assert.match(acknowledgement.body, /On it/);
    assert.ok(result.body.includes(pull.html_url), result.body);
    assert.match(await steward.run('show', pull.html_url), /T-1/);
    assert.deepEqual(agent.errors, []);
  });

  it("serves GitHub's repository of the same name apart, and lets neither forge's token out", async () => {
    const issue = await github.as('owner').openIssue('@steward-bot fix the docs');
    await issue.expectReply('On it, as T-2');
    const turn = await agent.nextTurn();

    await deliver(turn, { 'docs/b.md': `${gitea.tokens['steward-bot']}\n` });
    const corrected = await agent.nextTurn();
    assert.match(corrected.prompt, /secret/);
    await sh(corrected, 'git reset -q --hard HEAD~1');
    await deliver(corrected, { 'docs/b.md': 'Plain.\n' });

    const pull = await github.expectPullRequest();
    assert.match((await issue.expectReply(pull.url)).text, /The check `test ! -e/);
    assert.equal(github.file(pull.head(), 'docs/b.md'), 'Plain.\n');
    assert.deepEqual([issue.number, (await gitea.get('pulls?state=all')).length], [1, 1]);
    assert.deepEqual([(await steward.status()).problems, agent.errors], [[], []]);
    github.assertNothingElse();
  });

  it('takes a mention in Slack to a pull request, with an approval by button', async () => {
    const alice = slack.as('alice');
    agent.onEval((turn) => accept(turn, { planFirst: true }));
    await slack.expectConnection();
    slack.faults.deliverEach(3);
    slack.faults.storeThenDrop({ ...posts, times: 1 });

    const asked = await alice.write(slack.team, '@steward add a note, but show me a plan first');

    await asked.expectEyes();
    await asked.expectReply('On it, as T-');
    await report(await agent.nextTurn(), 'plan', { summary: 'Tell <!channel> in docs/c.md.' });
    await alice.press(await asked.expectReply('Tell &lt;!channel&gt;'), 'Approve');
    await asked.expectReply(/Approved for T-\d: plan 1\./);
    await deliver(await agent.nextTurn(), { 'docs/c.md': `${slack.env.SLACK_APP_TOKEN}\n` });
    const corrected = await agent.nextTurn();
    assert.match(corrected.prompt, /secret/);
    await sh(corrected, 'git reset -q --hard HEAD~1');
    await deliver(corrected, { 'docs/c.md': 'Plain.\n' });

    const pull = await until('a pull request', async () => (await gitea.get('pulls?state=open'))[0]);
    await asked.expectReply(pull.html_url);
    assert.equal(await gitea.file(pull.head.sha, 'docs/c.md'), 'Plain.\n');
    assert.match(pull.body, /as `U0ALICE` approved it/);
    assert.deepEqual([(await steward.status()).problems, agent.errors], [[], []]);
    slack.assertNothingElse();
  });

  it('starts while GitHub is down, serves Gitea, and takes GitHub up when it is back', async () => {
    await steward.stop();
    const meanwhile = await github.as('owner').openIssue('@steward-bot status');
    const outage = github.faults.down();

    await steward.start();

    const issue = await gitea.as('owner').openIssue('@steward-bot status');
    await until('an answer', async () => (await gitea.replies(issue)).length > 0);
    assert.equal((await steward.ticket('T-2')).stage, 'blocked');
    const { problems } = await steward.status();
    assert.match(
      problems.map(({ message }) => message).join('\n'),
      /^Cannot read from github: [^\n]*503[^\n]*$/,
    );

    outage.clear();

    await meanwhile.expectReply();
    await steward.expectTicket('T-2', { stage: 'review' });
    await until('no problem', async () => (await steward.status()).problems.length === 0);
    github.assertNothingElse();
  });

  it("lets a note from one issue shape the next ticket's prompt there, and in no other repository", async () => {
    const lib = gitea.in('acme/lib');
    async function answer(where, text: string) {
      const issue = await where.as('owner').openIssue('Some talk.');
      await where.as('owner').comment(issue, `@steward-bot ${text}`);
      return (await until('an answer', async () => (await where.replies(issue))[0])).body;
    }
    async function promptsFor(where) {
      let routed;
      agent.onEval((turn) => ((routed = turn.prompt), accept(turn, { title: 'Add a page' })));
      const issue = await where.as('owner').openIssue('@steward-bot add a page');
      let turn;
      // The story before may have left a ticket waiting for its turn.
      do await report((turn = await agent.nextTurn()), 'waiting');
      while (!turn.prompt.includes('Add a page'));
      return { issue, prompts: [routed, turn.prompt] };
    }
    assert.match(await answer(gitea, 'remember: Spell it `colour`.'), /Noted as M-1/);
    assert.match(await answer(lib, 'forget M-1'), /M-1 is no note of this repository/);
    assert.match(await answer(lib, 'memories'), /: none\./);

    const { issue, prompts } = await promptsFor(gitea);
    for (const prompt of prompts) assert.match(prompt, /Standing notes[^]*M-1:\n```\nSpell it `colour`\./);
    for (const other of [lib, github])
      for (const prompt of (await promptsFor(other)).prompts)
        assert.doesNotMatch(prompt, /Standing notes|colour/);

    assert.match(await steward.run('show', issue.html_url), /Notes:? +Turn 1: M-1/);
    assert.match(await steward.run('explain', issue.html_url), /Notes:? +M-1/);
    await steward.run('memories', 'add', '--repository', 'acme/lib', 'Be', 'brief.');
    assert.match(
      await steward.run('memories', 'list'),
      /^M-2 in acme\/lib[^]*M-1 in gitea:acme\/docs[^]*gitea:owner/,
    );
    assert.match(await steward.run('memories', 'forget', 'M-1'), /^Forgot M-1/);
  });
});
