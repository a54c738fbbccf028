import { reviewOutages } from '../../../../src/app/scheduling/outages.ts';
import { reviewDailyCap } from '../../../../src/app/scheduling/spending.ts';
import { accept } from '../../../support/parts.ts';
import { modelRequest } from '../../../unit/domain/samples.ts';
import { inProcess } from './stage.ts';

describe('requests that meet the model', () => {
  const open = inProcess({ budgets: { evalTries: 1, retryDelay: '5ms' } });

  it("wait out its outage with no try used, and get a lasting fault in the provider's words", async () => {
    const stage = await open();
    const owner = stage.github.as('owner');
    const failWith = (fault) => stage.onEval(({ request }) => request.meter.fault(fault));
    failWith({ kind: 'passing', status: 503, reason: 'Down for repairs' });
    const issue = await owner.openIssue('@steward-bot fix the docs');
    await stage.steward.expectProblem('modelDown');
    await owner.comment(issue, '@steward-bot status');
    await stage.expectReply(issue, /not taken this up yet\. My model is not taking requests/);

    stage.onEval(accept);
    await stage.until(async () => {
      await stage.control.ledger.transact(reviewOutages);
      return (await stage.steward.status()).tickets.length > 0;
    });
    await stage.acknowledged(issue);

    failWith({ kind: 'lasting', reason: 'Model Not Exist' });
    await stage.expectReply(
      await owner.openIssue('@steward-bot and the FAQ'),
      /provider refused[^]*Model Not Exist/,
    );
  });

  it('wait at the daily cap, where `status` and `stop` still work, and go on when it is raised', async () => {
    const stage = await open({ budgets: { dailyCost: 1 } });
    const owner = stage.github.as('owner');
    const { issue, id } = await stage.working();
    stage.onEval(async (turn) => {
      await turn.request.meter.record(modelRequest({ cost: 1 }));
      await turn.request.meter.admit();
    });
    const [kept, withdrawn] = [
      await owner.openIssue('@steward-bot a'),
      await owner.openIssue('@steward-bot b'),
    ];
    for (const thread of [issue, kept, withdrawn])
      await stage.expectReply(thread, /by myself[^]*budgets\.dailyCost/);

    await owner.comment(issue, '@steward-bot status');
    await stage.expectReply(issue, /is blocked: Today's work has cost \$1\.00/);
    await owner.comment(issue, '@steward-bot stop');
    await stage.expectReply(issue, `Stopped ${id}`);
    await owner.comment(withdrawn, '@steward-bot stop');
    await stage.expectReply(withdrawn, 'I will not take up');

    stage.onEval(accept);
    await stage.restart({ budgets: { dailyCost: 2 } });
    await stage.control.ledger.transact(reviewDailyCap);
    await stage.acknowledged(kept);
  });
});
