import assert from 'node:assert/strict';
import { retryTicket } from '../../../../src/app/commands/index.ts';
import { accept, acceptance, commit, decide, deliver, report, sh } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';
import type { PlayedTurn } from './turns.ts';

const workflow = '.github/workflows/ci.yml';
const check = '! grep -r BROKEN docs';

describe('a delivery', () => {
  const open = inProcess({
    workspace: { check },
    budgets: { corrections: 4 },
  });

  it('pushes nothing that is outside the limits or fails the check, and is blocked in the end', async () => {
    const stage = await open();
    const { github, steward } = stage;
    await github.as('owner').push('main', { [workflow]: 'on: push\n' });
    stage.onEval((turn) => accept(turn, { paths: ['docs', '.github'] }));
    const { issue, id, turn: first } = await stage.working('fix the docs, and touch no code');
    const attempts: [RegExp, (turn: PlayedTurn) => Promise<unknown>][] = [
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
        /failed on a clean checkout[^]*docs\/new.md:BROKEN/,
        (turn) => commit(turn, { 'docs/new.md': 'BROKEN\n' }),
      ],
    ];

    let turn = first;
    for (const [objection, attempt] of attempts) {
      await attempt(turn);
      await report(turn, 'ready');
      turn = await stage.nextTurn();
      assert.match(turn.prompt, objection);
      await sh(turn, 'git reset -q --hard origin/main');
    }
    await deliver(turn, { [workflow]: 'on: pull_request\n' });

    await stage.expectReply(issue, /is blocked[^]*nothing was pushed[^]*workflows\/ci.yml/);
    await steward.expectTicket(id, { stage: 'blocked' });

    stage.onEval((turn) => decide(turn, { ...acceptance, decision: 'extend', ticket: id }));
    await stage.request(`add a note in ${id}`);
    assert.deepEqual((await steward.ticket(id)).mandate.paths, ['docs', '.github']);
    const extended = await stage.nextTurn();
    await sh(extended, 'git reset -q --hard origin/main');
    await report(extended, 'waiting');
    await steward.expectTicket(id, { stage: 'idle' });

    await retryTicket(stage.operator, id);
    const retried = await stage.nextTurn();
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
    const stage = await open();
    const { github, steward } = stage;
    const bystander = await github.as('outsider').openIssue('Another matter.');
    const { issue, id, turn } = await stage.working();
    await commit(turn);
    await sh(turn, `git commit -q --amend -m 'Fixes #${bystander.number}, thanks @writer'`);

    await report(turn, 'ready', { summary: `Closes #${bystander.number}. Look, @writer!` });

    const pull = await stage.expectPullRequest();
    const head = pull.head().slice(0, 7);
    const result = await stage.expectReply(
      issue,
      `with commit ${head} (${id}). The check \`${check}\` passed on it.`,
    );
    const { checks } = await steward.ticket(id);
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
});
