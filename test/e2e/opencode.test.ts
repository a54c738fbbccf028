import assert from 'node:assert/strict';
import { startScriptedModel } from '../support/model/index.ts';
import { acceptance } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('the real OpenCode, on a scripted model', () => {
  let model;
  before(async () => (model = await startScriptedModel()));
  const stage = staged({
    prepare: ({ steward }) =>
      steward.configure({ agent: { ...model.settings, command: undefined, mounts: [] } }),
  });
  after(() => model.close());

  it("takes a request to a pull request, and never has GitHub's token", async () => {
    const { github, steward } = stage;
    model.play({
      router: [{ tool: 'decide', input: acceptance }],
      worker: [
        { shell: "sed -i 's/instal /install /' docs/install.md && git commit -qam 'Fix a typo'" },
        { shell: 'env; git config --list' },
        { tool: 'report', input: { state: 'ready', summary: 'Fixed the typo.' } },
      ],
    });
    const patience = { timeout: 120_000 };

    const issue = await github.as('owner').openIssue("@steward-bot change 'instal' to 'install'");

    await issue.expectReply(/On it/, patience);
    const pull = await github.expectPullRequest(patience);
    await issue.expectReply(/Opened[^]*Fixed the typo/);
    await steward.expectTicket(issue, { stage: 'review' });
    assert.match(github.file(pull.head(), 'docs/install.md'), /To install the tool/);
    const { text } = model.requests.at(-1);
    assert.match(text, /^PATH=/m);
    assert.ok(model.requests[0].bytes < 8000, 'The router is direct');
    assert.ok(!text.includes(steward.env.GITHUB_TOKEN));
  });
});
