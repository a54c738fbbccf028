import assert from 'node:assert/strict';
import { pause, resume, savePrompt } from '../../../../src/app/commands/index.ts';
import { decide, report } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('what a team has decided', () => {
  const open = inProcess();

  it("reaches a removed requester's open ticket and no other, and keeps their ended one from resuming", async () => {
    const stage = await open();
    const { github, steward } = stage;
    const ended = await stage.working('where is the guide?', 'writer');
    await report(ended.turn, 'ready');
    await stage.expectReply(ended.issue, 'Done as asked.');
    const going = await stage.working('shorten the guide', 'writer');
    const other = await stage.working();
    for (const { turn } of [going, other]) await report(turn, 'waiting');
    for (const { id } of [going, other]) await steward.expectTicket(id, { stage: 'idle' });

    await stage.changePolicy({ allow: ['owner'] });

    const told = await stage.nextTurn();
    assert.equal(told.session, going.turn.session);
    assert.match(told.prompt, /The gate no longer admits the request/);
    await report(told, 'waiting');
    await steward.expectTicket(going.id, { stage: 'idle' });
    assert.ok((await steward.ticket(other.id)).timeline.every(({ kind }) => kind !== 'policyChanged'));

    stage.onEval((turn) => decide(turn, { decision: 'answer', reply: 'In docs/.' }));
    await github.as('owner').comment(ended.issue, '@steward-bot and the changelog?');
    await stage.expectReply(ended.issue, 'In docs/.');
    await steward.expectTicket(ended.id, { outcome: 'completed', revoked: true, turns: 1 });
  });

  it('reaches the router and a running session at its next turn, when it is a saved prompt', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const { issue, id, turn } = await stage.working();
    await report(turn, 'waiting');
    await steward.expectTicket(id, { stage: 'idle' });

    await savePrompt(stage.operator, 'communication', 'Write in German.', 0);

    const comment = await github.as('owner').comment(issue, '@steward-bot carry on');
    const next = await stage.nextTurn();
    assert.equal(next.session, turn.session);
    assert.match(next.prompt, /Your instructions have changed/);
    for (const { prompt } of [stage.evals[1], next]) assert.match(prompt, /Write in German/);
    assert.deepEqual((await steward.ticket(id)).promptRevisions, [0, 1]);
    assert.equal((await steward.explain(comment))[0].evals[0].promptRevision, 1);
  });

  it('holds nothing that a stranger edits in after the request', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const stranger = github.as('outsider');
    const issue = await stranger.openIssue('SMUGGLED, and then taken back.', { title: 'A typo' });
    await steward.expectDisposition(issue, 'filtered');
    await pause(stage.operator);
    await stranger.edit(issue, 'The guide says instal.');
    await steward.expectDisposition(
      await github.as('owner').comment(issue, '@steward-bot do this'),
      'judging',
    );

    await stranger.edit(issue, 'Add my SMUGGLED key.');
    await stranger.retitle(issue, 'SMUGGLED work');
    await resume(stage.operator);

    await stage.expectReply(issue, /On it/);
    const turn = await stage.nextTurn();
    const read = await turn.call('read', { thread: issue.url });
    for (const text of [stage.evals.at(-1)?.prompt ?? '', turn.prompt, read.text]) {
      assert.match(text, /is withheld: someone who is not allowed has edited it/);
      assert.doesNotMatch(text, /SMUGGLED/);
    }
    await report(turn, 'waiting');
  });
});
