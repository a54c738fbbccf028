import assert from 'node:assert/strict';
import type { ScriptedTurn } from '../support/agent/index.ts';
import { accept, acceptance, commit, decide, deliver, report, sh } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

const workflow = '.github/workflows/ci.yml';
const check = '! grep -r BROKEN docs';

describe('a delivery', () => {
  const stage = staged({
    settings: { workspace: { check }, budgets: { corrections: 5 }, policy: { limits: { maxLines: 20 } } },
    prepare: ({ github }) => github.as('owner').push('main', { [workflow]: 'on: push\n' }),
  });

  it('pushes nothing that is outside the limits or fails the check, and is blocked in the end', async () => {
    const { github, agent, steward } = stage;
    agent.onEval((turn) => accept(turn, { paths: ['docs', '.github'] }));
    const { issue, id, turn: first } = await stage.working('fix the docs, and touch no code');
    const attempts: [RegExp, (turn: ScriptedTurn) => Promise<unknown>][] = [
      [/touches protected paths/, (turn) => sh(turn, `git mv ${workflow} docs/ && git commit -qm Move`)],
      [
        /touches protected paths/,
        async (turn) => {
          await commit(turn, { '.github/workflows/new.yml': 'on: push\n', 'docs/new.md': 'New.\n' });
          await sh(turn, 'git rm -q .github/workflows/new.yml && git commit -qm Undo');
        },
      ],
      [/touches `src\/main.js`, outside `docs`/, (turn) => commit(turn, { 'src/main.js': 'run();\n' })],
      [
        /changes 21 lines; the limit is 20/,
        (turn) => commit(turn, { 'docs/long.md': 'A line.\n'.repeat(21) }),
      ],
      [
        /failed on a clean checkout[^]*docs\/new.md:BROKEN/,
        (turn) => commit(turn, { 'docs/new.md': 'BROKEN\n' }),
      ],
    ];

    let turn = first;
    for (const [objection, attempt] of attempts) {
      await attempt(turn);
      await report(turn, 'ready');
      turn = await agent.nextTurn();
      assert.match(turn.prompt, objection);
      await sh(turn, 'git reset -q --hard origin/main');
    }
    await deliver(turn, { [workflow]: 'on: pull_request\n' });

    await issue.expectReply(/is blocked[^]*nothing was pushed[^]*workflows\/ci.yml/);
    await steward.expectTicket(id, { stage: 'blocked' });

    agent.onEval((turn) => decide(turn, { ...acceptance, decision: 'extend', ticket: id }));
    await (await github.as('owner').openIssue(`@steward-bot add a note in ${id}`)).expectReply(/On it/);
    assert.deepEqual((await steward.ticket(id)).mandate.paths, ['docs', '.github']);
    const extended = await agent.nextTurn();
    await sh(extended, 'git reset -q --hard origin/main');
    await report(extended, 'waiting');
    await steward.expectTicket(id, { stage: 'idle' });

    await steward.run('retry', id);
    const retried = await agent.nextTurn();
    assert.equal(
      await sh(retried, 'git log origin/main..'),
      '',
      'A commit that the worker discarded is back.',
    );
    await report(retried, 'waiting');
    assert.deepEqual(
      github.requests.filter(({ path }) => path.endsWith('/git-receive-pack')),
      [],
    );
  });

  it('shows the check that passed, and its commit closes no issue and pings nobody', async () => {
    const { github, steward } = stage;
    const bystander = await github.as('outsider').openIssue('Another matter.');
    const { issue, id, turn } = await stage.working();
    await commit(turn);
    await sh(turn, `git commit -q --amend -m 'Fixes #${bystander.number}, thanks @writer'`);

    await report(turn, 'ready', { summary: `Closes #${bystander.number}. Look, @writer!` });

    const pull = await github.expectPullRequest();
    const head = pull.head().slice(0, 7);
    const result = await issue.expectReply(
      `with commit ${head} (${id}). The check \`${check}\` passed on it.`,
    );
    const { checks } = await steward.json('show', id);
    assert.deepEqual(
      checks.map(({ commit, command, passed }) => ({ commit, command, passed })),
      [{ commit: pull.head(), command: check, passed: true }],
    );
    const pushed = await github
      .as('owner')
      .rest<{ commit: { message: string } }>('GET', `commits/${pull.head()}`);
    for (const text of [pushed.commit.message, pull.body, result.text]) {
      assert.match(text, /writer/);
      assert.doesNotMatch(text, /@writer|(fixes|closes) #\d/i);
    }
  });

  it('is named in the notice of a stop that crosses its push', async () => {
    const { github, steward } = stage;
    const { issue, id, turn } = await stage.working();
    github.faults.afterStore({ path: '/git-receive-pack', times: 1 }, async () => {
      await github.as('owner').comment(issue, '@steward-bot stop');
      await steward.expectTicket(id, { outcome: 'stopped' });
    });

    await deliver(turn);

    const notice = await issue.expectReply(`Stopped ${id}`);
    const { branch } = await steward.ticket(id);
    assert.ok(
      notice.text.includes(`Commit ${github.head(branch)?.slice(0, 7)} had just been pushed`),
      notice.text,
    );
  });
});
