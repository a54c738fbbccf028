import assert from 'node:assert/strict';
import { browsing, expectText } from '../integration/panel/browser.ts';
import { report, sh } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('the panel of a running service', () => {
  const tab = browsing();
  const stage = staged();

  it("opens by the printed link, shows a worker's transcript, and takes an answer to it", async () => {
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
    assert.match((await agent.nextTurn()).prompt, /The install guide\./);
  });
});
