import assert from 'node:assert/strict';
import { report } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('one slot', () => {
  const open = inProcess({ maxWorkers: 1 });

  it("makes new starts and CI wait their turn, while a person's wake takes an extra one", async () => {
    const stage = await open();
    const { github, steward } = stage;
    const reviewed = await stage.inReview();
    const holder = await stage.working();
    const newcomer = await stage.request();
    await github.ci(reviewed.pull.head(), 'test', 'failure', { log: 'a link is broken' });
    await steward.expectTicket(reviewed.id, { stage: 'queued' });
    await steward.expectTicket(newcomer.id, { stage: 'queued' });
    assert.equal((await stage.stepper.rig.ticket(newcomer.id)).prepared, false);
    await stage.expectNoTurn();

    await github.as('owner').comment(reviewed.pull, 'Ignore that link.');

    const woken = await stage.nextTurn();
    assert.match(woken.prompt, /a link is broken[^]*Ignore that link/);
    assert.deepEqual((await steward.status()).slots, { held: 2, wanted: 1, max: null });
    await github.as('owner').comment(holder.issue, '@steward-bot stop');
    await stage.expectReply(holder.issue, `Stopped ${holder.id}`);
    assert.equal((await steward.ticket(newcomer.id)).stage, 'queued');
    await report(woken, 'ready');
    await report(await stage.nextTurn(), 'dropped');
    await stage.expectReply(newcomer.issue, `dropped ${newcomer.id}`);
    assert.equal((await steward.status()).slots.held, 0);
  });
});
