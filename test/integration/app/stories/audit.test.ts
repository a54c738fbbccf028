import assert from 'node:assert/strict';
import { ask } from '../../../../src/app/commands/index.ts';
import { auditTrail } from '../../../../src/app/queries/audit.ts';
import { accept, report } from '../../../support/parts.ts';
import { proposal } from './planning.ts';
import { inProcess } from './stage.ts';

describe('the audit trail of a thread', () => {
  const open = inProcess();

  it('has what people asked for and got, and nothing that was refused', async () => {
    const stage = await open();
    stage.onEval((turn) => accept(turn, { planFirst: true }));
    const { issue, id, turn } = await stage.working();
    const say = (login, text) => stage.github.as(login).comment(issue, `@steward-bot ${text}`);
    await report(turn, ...proposal('Use tabs.'));
    await stage.expectReply(issue, 'plan 1');
    await say('outsider', 'approve');
    const approval = await say('writer', 'approve');
    await say('owner', 'approve');
    await stage.expectReply(issue, `Approved for ${id}`);
    await stage.expectReply(issue, 'approved already');
    await report(await stage.nextTurn(), 'blocked', { summary: 'No compiler.' });
    await stage.expectReply(issue, 'No compiler');
    await say('owner', 'retry');
    await stage.expectReply(issue, /Retrying|again/);
    await report(await stage.nextTurn(), 'blocked', { summary: 'Still none.' });
    await stage.expectReply(issue, 'Still none');
    await say('writer', 'stop');
    await stage.expectReply(issue, `Stopped ${id}`);
    stage.onEval((turn) => accept(turn));
    await ask(stage.operator, 'Fix the index');
    await stage.nextTurn();

    const { items } = await auditTrail(stage.control.ledger.db, { limit: 50 }, {}, [stage.control.key]);
    assert.deepEqual(
      items.reverse().map(({ who, way, action, ticket, subject }) => [who, way, action, ticket, subject]),
      [
        ['github:owner', 'thread', 'ask', id, null],
        ['github:writer', 'thread', 'approve', id, 'plan 1'],
        ['github:owner', 'thread', 'retry', id, null],
        ['github:writer', 'thread', 'stop', id, null],
        ['user:ops', 'cli', 'ask', 'T-2', null],
      ],
    );
    assert.equal(items[1].url, approval.url);
  });
});
