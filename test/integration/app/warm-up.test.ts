import assert from 'node:assert/strict';
import { runEval } from '../../../src/app/evals/run-eval.ts';
import { warmUpFor } from '../../../src/app/turns/warm-up.ts';
import { eventually } from '../../support/eventually.ts';
import { acceptance } from '../../support/parts.ts';
import { never } from '../git/remote.ts';
import { rigged } from './rig.ts';

describe("the next ticket's warm agent", () => {
  const stage = rigged();

  async function start(options) {
    const rig = await stage.start(options);
    const warmed = [];
    rig.app.warmUp = rig.control.warmUp = async (ticket) => void warmed.push(ticket);
    return { rig, warmed };
  }

  it('starts while the router thinks, but only for someone who is still allowed', async () => {
    const router = {
      kind: 'direct',
      async judge({ callTool }) {
        await eventually(() => warmed.length > 0, { what: 'a warm agent' });
        await callTool({ tool: 'decide', input: acceptance });
      },
    };
    const { rig, warmed } = await start({ router });
    await stage.github.as('writer').openIssue('@steward-bot fix the docs');
    const issue = await stage.github.as('owner').openIssue('@steward-bot fix the docs');
    await rig.poll();
    await rig.route({ accepts: false });
    await rig.allow(['owner']);
    await rig.route({ accepts: false });

    for (const { id } of await rig.db.selectFrom('evals').select('id').orderBy('id').execute())
      await runEval(rig.control, id, { attempt: 1, signal: never });
    await rig.send();

    await issue.expectReply(/On it.*T-1/s);
    assert.deepEqual(warmed, ['T-1']);
  });

  it('does not start while every slot is taken, and does once a ticket has come to rest', async () => {
    const { rig, warmed } = await start({ settings: { maxWorkers: 1 } });
    const { issue, id } = await rig.request();
    await warmUpFor(rig.control);
    assert.deepEqual(warmed, []);

    await issue.expectReply((await rig.deliver(id)).url);
    await eventually(() => assert.deepEqual(warmed, ['T-2']) ?? true);
  });
});
