import assert from 'node:assert/strict';
import { approveTicket } from '../../../../src/app/commands/index.ts';
import { deliver, report, sh } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

const long = 'A line.\n'.repeat(21);

describe('a change that is too large', () => {
  const open = inProcess({ workspace: { check: 'true' }, policy: { limits: { maxLines: 20 } } });

  it('waits with no slot for an approval that follows its notice, and the next commit asks again', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const { issue, id, turn } = await stage.working();
    await github.as('owner').comment(issue, '@steward-bot approve');
    await stage.expectReply(issue, `${id} is not waiting for an approval`);
    await deliver(turn, { 'docs/long.md': long });
    await github.as('owner').comment(issue, '@steward-bot approve');
    // The notice is posted after that was written, and before it is read.
    await stage.stepper.work();
    await issue.expectReply(/waits for an approval.*`true` passed[^]*changes 21 lines; the limit is 20/);
    await stage.expectReply(issue, 'this was written before I asked');
    await github.as('outsider').comment(issue, '@steward-bot approve');
    await stage.expectNoTurn();
    const { tickets, slots } = await steward.status();
    assert.deepEqual(
      [tickets[0].stage, tickets[0].needsPerson, slots.held, github.branches()],
      ['approval', true, 0, ['main']],
    );

    await github.as('writer').comment(issue, 'Why so long?');
    await report(await stage.nextTurn(), 'ready', { summary: 'It lists every case.' });
    await stage.expectReply(issue, /-->\s+It lists every case\.$/);
    await stage.restart();
    for (const login of ['writer', 'owner']) await github.as(login).comment(issue, '@steward-bot Approve.');
    await stage.expectReply(issue, `Approved for ${id}`);
    await stage.expectReply(issue, `${id} is not waiting for an approval`);
    const pull = await stage.expectPullRequest();
    await stage.expectReply(issue, /Opened[^]*Done as asked/);

    await github.as('owner').comment(pull, 'One more line.');
    await deliver(await stage.nextTurn());
    await stage.expectReply(pull, 'changes 22 lines');
    await approveTicket(stage.operator, id);
    await stage.expectReply(pull, 'Pushed');
    await assert.rejects(approveTicket(stage.operator, id), /not waiting for an approval/);
  });

  it('asks nobody to approve a patch that is too long to post', async () => {
    const stage = await open();
    const files = { 'docs/faq.md': 'Wy?\n' };
    const pull = await stage.github.as('outsider').openPull({ branch: 'main', fork: true, files });
    await stage.github.as('owner').comment(pull, '@steward-bot fill it in');
    await stage.acknowledged(pull);
    await deliver(await stage.nextTurn(), { 'docs/faq.md': long.repeat(500) });
    assert.match((await stage.nextTurn()).prompt, /delivered as a patch of at most/);
  });

  it("does not count what the base marks as generated, and waives neither a change's own marks nor a protected path", async () => {
    const stage = await open();
    const marks = 'gen/** linguist-generated\ngen/own.ts -linguist-generated\n';
    await stage.github.as('owner').push('main', { '.gitattributes': marks });
    const { issue, id, turn } = await stage.working();
    await deliver(turn, { 'gen/own.ts': long, '.github/workflows/ci.yml': 'on: push\n' });
    const corrected = await stage.nextTurn();
    assert.match(corrected.prompt, /touches protected paths/);
    await assert.rejects(approveTicket(stage.operator, id), /not waiting for an approval/);

    await sh(corrected, 'git reset -q --hard origin/main');
    const files = { 'gen/api.ts': long, 'web/yarn.lock': long, 'gen/own.ts': long };
    await deliver(corrected, { ...files, '.gitattributes': `${marks}* linguist-generated\n` });
    await stage.expectReply(issue, 'changes 22 lines, beside 42 in generated files');
  });
});
