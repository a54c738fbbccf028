import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { browsing, expectText } from '../integration/panel/browser.ts';
import { eventually } from '../support/eventually.ts';
import { decide, report, sh } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('the operator of a running service', () => {
  const stage = staged();

  describe('with the panel', () => {
    const tab = browsing();

    it("opens the panel by the printed link, reads a worker's transcript, and answers it", async () => {
      const { page } = tab;
      const { steward, agent } = stage;
      const link = (await steward.run('panel')).trim();
      // The stage reads its output through a pipe, as a journal does.
      assert.ok(steward.output.includes(`${new URL(link).origin}/`));
      assert.ok(!steward.output.includes(new URL(link).searchParams.get('token')));
      assert.equal((await fetch(new URL('/health', link))).status, 200);

      const { issue, id, turn } = await stage.working();
      await page.goto(link);
      await page.getByRole('link', { name: id }).click();
      await sh(turn, 'cat docs/install.md');
      await report(turn, 'waiting', { question: 'Which guide?' });
      await issue.expectReply(/Which guide/);
      await expectText(page.locator('#standing'), /Which guide\?/);
      await expectText(page.locator('#transcript'), /cat docs\/install\.md/);

      assert.match(
        await steward.run('status'),
        /Needs a person\n +T-1 +question +Fix the docs\n +Which guide\?/,
      );

      await page.getByLabel('Your answer').fill('The install guide.');
      await page.getByRole('button', { name: 'Answer' }).click();
      const answered = await agent.nextTurn();
      assert.match(answered.prompt, /The install guide\./);

      await steward.run('stop', id);
      await issue.expectReply(`Stopped ${id}`);
      assert.ok(!answered.alive());
    });
  });

  describe('with the settings file and the commands', () => {
    it('approves a plan, and then a change that is too large', async () => {
      const { github, steward } = stage;
      const { issue, id, turn: planning } = await stage.working();
      await report(planning, 'plan', { summary: 'Count to 2001.' });
      await issue.expectReply('waits for an approval of plan 1');
      assert.match(await steward.run('approve', id, '--plan', '1'), /^Approved T-\d+: plan 1/);

      const turn = await stage.agent.nextTurn();
      await sh(turn, 'seq 2001 > docs/long.md && git add -A && git commit -qm Count');
      await report(turn, 'ready');
      await issue.expectReply('waits for an approval');
      assert.match(await steward.run('status'), /approval .*\n +Approval of the size .* 2001 lines/);
      const [listed, whole] = await Promise.all([
        steward.run('diff', id),
        steward.run('diff', id, 'docs/long.md'),
      ]);
      assert.match(listed, /: 1 file, \+2001 -0\n\ndocs\/long\.md \(added, \+2001 -0\)\nA long change\./);
      assert.match(whole, /\n@@ -0,0 \+1,2001 @@\n\+1\n.*\n\+2001\n$/s);

      assert.match(await steward.run('approve', id), /^Approved T-/);

      await issue.expectReply((await github.expectPullRequest()).url);
      await steward.run('stop', id);
      await issue.expectReply(`Stopped ${id}`);
    });

    it('changes no policy with a half-saved or invalid file, while a good one has a running Eval run again', async () => {
      const { github, agent, steward } = stage;
      agent.onEval();
      const issue = await github.as('owner').openIssue('@steward-bot what can you do?');
      const first = await agent.nextEval();
      const whole = await readFile(steward.file, 'utf8');

      for (const [text, fault] of [
        [whole.slice(0, whole.indexOf('allow:')), /policy\.allow/],
        [whole.replace('allow:', 'mode: automatic\n  allow:'), /steward\.yaml:\d+.*policy\.mode/],
      ] as const) {
        await writeFile(steward.file, text);
        await eventually(() => fault.test(steward.output), { what: `a warning that matches ${fault}` });
        assert.match((await steward.expectProblem('invalidSettings')).message, fault);
      }
      assert.ok(first.alive());
      const version = await steward.changePolicy({ mode: 'off' });

      await first.dead();
      await decide(await agent.nextEval(), { decision: 'answer', reply: 'Most things.' });
      await issue.expectReply('Most things.');
      const [{ evals }] = await steward.explain(issue);
      assert.deepEqual(
        evals.map(({ decision, policyVersion }) => `${decision} ${policyVersion.slice(0, 2)}`),
        ['void v1', 'answer v2'],
      );
      const [history, old] = await Promise.all([
        steward.run('policy', 'history'),
        steward.run('policy', 'show', 'v1'),
      ]);
      assert.match(history, new RegExp(`${version} .* off +mode\\nv1-`));
      assert.match(old, /mode: observe/);
      assert.deepEqual((await steward.status()).problems, []);

      await steward.run('reevaluate', issue.url);
      await decide(await agent.nextEval(), { decision: 'answer', reply: 'Even more.' });
      await issue.expectReply('Even more.');
    });

    it('is refused a second start on one state directory, and the first goes on', async () => {
      const { github, steward } = stage;

      const { code, stderr } = await steward.cli('start');

      assert.match(`${code} ${stderr}`, /^1 .*already running.*Stop that one first.*\n$/);
      await steward.expectDisposition(await github.as('outsider').openIssue('Hello'), 'filtered');
    });

    it('stops it cleanly with Ctrl-C, with its agent dead', async () => {
      const { turn } = await stage.working();

      assert.equal(await stage.steward.stop('SIGINT'), 0);

      await turn.dead();
    });
  });
});
