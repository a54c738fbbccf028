import assert from 'node:assert/strict';
import { stopTicket } from '../../../../src/app/commands/index.ts';
import { commit, deliver, report, sh } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe("Steward's own pull request", () => {
  const open = inProcess();

  it("follows the house's template and rules once, whatever is refused or lost on the way", async () => {
    const conventions = {
      branch: 'bot/{slug}',
      draft: true,
      reviewers: ['@outsider', 'Writer'],
      labels: 'docs',
      signOff: true,
    };
    const stage = await open({ conventions, workspace: { prepare: 'true' } });
    const { github } = stage;
    await github
      .as('owner')
      .push('main', { '.github/PULL_REQUEST_TEMPLATE.md': '## Why\n<!-- Be brief. -->\n' });
    const { issue, id, turn } = await stage.working();
    assert.match(turn.prompt, /## Why\n<!-- Be brief\. -->/);
    await deliver(turn, undefined, { summary: 'In short.', body: '## Why\n<!-- Be brief. -->\nAt length.' });
    github.faults.storeThenDrop({ method: 'POST', path: '/labels', times: 1 });
    await assert.rejects(stage.settle(), /did not answer/);
    await stage.restart();

    const pull = await stage.expectPullRequest();
    const result = await stage.expectReply(
      issue,
      /Opened [^]*could not ask `outsider` for a review[^]*In short\.$/,
    );
    assert.doesNotMatch(result.text, /At length/);
    assert.match(pull.body, /\n\n## Why\n\nAt length\.$/);
    assert.match(pull.branch, new RegExp(`^bot/fix-the-docs-${id}-[\\da-f]{4}$`));
    const shown = await github.as('owner').rest('GET', `pulls/${pull.number}`);
    assert.deepEqual(
      [
        shown.draft,
        shown.labels.map(({ name }) => name),
        shown.requested_reviewers.map(({ login }) => login),
      ],
      [true, ['docs'], ['writer']],
    );
    assert.match(
      await sh(turn, `git log -1 --format=%B ${pull.head()}`),
      /docs\n\nSigned-off-by: steward-bot <\S+>$/,
    );
  });

  it('takes a new title and description with any report, around and short of what people wrote', async () => {
    const stage = await open({ workspace: { check: 'true' } });
    const owner = stage.github.as('owner');
    const { issue, turn } = await stage.working();
    await deliver(turn, undefined, { resolves: true });
    const pull = await stage.expectPullRequest();
    await issue.expectReply(pull.url);
    async function ask(fields, reply, files?) {
      await owner.comment(pull, '@steward-bot reword it');
      const turn = await stage.nextTurn();
      await (files ? deliver(turn, files, fields) : report(turn, 'ready', fields));
      await stage.expectReply(pull, reply);
    }

    // A browser sends the whole text back with its own line ends.
    await owner.edit(pull, `Above.\n${pull.body}\nBelow.`.replaceAll('\n', '\r\n'));
    await ask({ title: 'Second', body: 'Two.' }, /-->\s+Done as asked\.$/);
    assert.equal(pull.title, 'Second');
    const header = `\`true\` passed on ${pull.head().slice(0, 7)}`;
    assert.match(
      pull.body,
      new RegExp(`^Above\\.\n<!--.*\n\nRequested by .*\n\n.*${header}\\.\n\nTwo\\.\n\nCloses #1\nBelow\\.$`),
    );

    await owner.retitle(pull, 'Mine');
    await ask({ title: 'Third', body: 'Three.', resolves: false }, /Pushed[^]*I left the title/, {
      'a.md': 'a\n',
    });
    assert.deepEqual([pull.title, /Three\.\nBelow/.test(pull.body)], ['Mine', true]);

    await owner.edit(pull, pull.body.replace('Three.', 'Three, I say.'));
    await ask({ body: 'Four.' }, 'I left the description');
    assert.match(pull.body, /Three, I say/);
  });

  it('has lost no commit to a person when a stop crosses the push of a squash', async () => {
    const stage = await open();
    const { github } = stage;
    const { issue, id, turn } = await stage.working();
    await deliver(turn);
    const pull = await stage.expectPullRequest();
    await issue.expectReply(pull.url);
    const replaced = pull.head();

    await github.as('owner').comment(pull, 'Reword it.');
    const rewriting = await stage.nextTurn();
    await sh(rewriting, 'git commit -q --amend -m Reworded');
    await report(rewriting, 'ready');
    github.faults.storeThenDrop({ method: 'POST', path: '/git-receive-pack', times: 1 });
    await assert.rejects(stage.settle());
    assert.notEqual(github.head(pull.branch), replaced);
    await stopTicket(stage.operator, id);
    await stage.restart();
    await stage.expectReply(issue, 'Stopped');

    const { removed, bundle } = await stage.control.mirror.commits({ base: 'main', branch: pull.branch }, []);
    bundle?.destroy();
    assert.deepEqual(removed, []);
  });

  it("is rewritten on a person's word, and only while every commit is its own", async () => {
    const stage = await open();
    const { github } = stage;
    const owner = github.as('owner');
    const { issue, turn } = await stage.working();
    await commit(turn, { 'docs/a.md': 'one\n' });
    await deliver(turn, { 'docs/a.md': 'two\n' });
    const pull = await stage.expectPullRequest();
    await issue.expectReply(pull.url);
    async function rewrite(command: string) {
      const turn = await stage.nextTurn();
      await sh(turn, command);
      await report(turn, 'ready');
    }
    async function expectRefused() {
      const told = await stage.nextTurn();
      assert.match(told.prompt, /only while all of them are Steward's/);
      assert.notEqual(pull.head(), await sh(told, 'git rev-parse HEAD'));
      await sh(told, `git reset -q --hard origin/${pull.branch}`);
      await report(told, 'ready', { summary: 'They stay.' });
    }

    await owner.comment(pull, '@steward-bot undo the last commit.');
    await rewrite('git reset -q --hard HEAD~1');
    const corrected = await stage.nextTurn();
    assert.match(corrected.prompt, /still on the pull request[^]*git revert/);
    await report(corrected, 'ready', { summary: 'It stays.' });
    await stage.expectReply(pull, 'It stays.');

    await owner.push('main', { 'docs/other.md': 'Other.\n' });
    for (const command of ['git reset -q --soft HEAD~2 && git commit -qm One', 'git rebase -q origin/main']) {
      await owner.comment(pull, 'Tidy this.');
      await rewrite(command);
      await stage.expectReply(pull, 'It replaces my commits');
    }
    assert.equal(
      await sh(turn, `git log --format=%s%n%P origin/main..${pull.head()}`),
      `One\n${github.head('main')}`,
    );
    // What the squash left behind was not removed by a person, so the same content may come back.
    await owner.comment(pull, 'Back to one, in the same commit.');
    await rewrite('echo one > docs/a.md && git commit -qa --amend -m Two');
    await stage.expectReply(pull, 'It replaces my commits');

    await github.ci(pull.head(), 'test', 'failure');
    await rewrite('git commit -q --amend -m "Nobody asked"');
    await expectRefused();

    await owner.comment(pull, 'Reword it.');
    await rewrite('git commit -q --amend -m Three');
    github.faults.before({ path: '/git-receive-pack', times: 1 }, () =>
      owner.push(pull.branch, { 'docs/mine.md': 'Mine.\n' }),
    );
    await expectRefused();
    await stage.settle();

    await owner.comment(pull, 'One more.');
    await deliver(await stage.nextTurn());
    await stage.expectReply(pull, /Pushed \S+ to \S+ \(T-1\)\.\n/);
    await owner.comment(pull, 'Squash all three.');
    await rewrite('git reset -q --soft origin/main && git commit -qm All');
    await expectRefused();
    await stage.settle();
    assert.equal(github.file(pull.branch, 'docs/mine.md'), 'Mine.\n');
  });
});
