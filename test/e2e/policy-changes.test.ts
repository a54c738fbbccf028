import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { eventually } from '../support/eventually.ts';
import { accept, decide, report } from '../support/parts.ts';
import { staged } from '../support/stage.ts';

describe('what a team has decided', () => {
  const stage = staged();

  it('is not changed by a half-saved or invalid file, while a good one has a running Eval run again', async () => {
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
  });

  it("reaches a removed requester's open ticket and no other, and keeps their ended one from resuming", async () => {
    const { github, agent, steward } = stage;
    const ended = await stage.working('where is the guide?', 'writer');
    await report(ended.turn, 'ready');
    await ended.issue.expectReply('Done as asked.');
    const open = await stage.working('shorten the guide', 'writer');
    const other = await stage.working();
    for (const { turn } of [open, other]) await report(turn, 'waiting');
    for (const { id } of [open, other]) await steward.expectTicket(id, { stage: 'idle' });

    await steward.changePolicy({ allow: ['owner'] });

    const told = await agent.nextTurn();
    assert.equal(told.session, open.turn.session);
    assert.match(told.prompt, /The gate no longer admits the request/);
    await report(told, 'waiting');
    await steward.expectTicket(open.id, { stage: 'idle' });
    assert.ok((await steward.ticket(other.id)).timeline.every(({ kind }) => kind !== 'policyChanged'));

    agent.onEval((turn) => decide(turn, { decision: 'answer', reply: 'In docs/.' }));
    await github.as('owner').comment(ended.issue, '@steward-bot and the changelog?');
    await ended.issue.expectReply('In docs/.');
    await steward.expectTicket(ended.id, { outcome: 'completed', revoked: true, turns: 1 });
  });

  it('is one of two prompts saved on the same base, and reaches a running session at its next turn', async () => {
    const { github, agent, steward } = stage;
    const { issue, id, turn } = await stage.working();
    await report(turn, 'waiting');
    const texts = ['Write in German.', 'Write in French.'];

    const saves = await Promise.all(
      texts.map(async (text, index) => {
        const file = path.join(steward.dir, `prompt-${index}.md`);
        await writeFile(file, text);
        return steward.cli('prompts', 'save', 'communication', file, '--base', '0');
      }),
    );

    assert.deepEqual(saves.map(({ code }) => code).sort(), [0, 1]);
    const [winner, loser] = saves[0].code === 0 ? texts : texts.toReversed();
    agent.onEval();
    const comment = await github.as('owner').comment(issue, '@steward-bot carry on');
    const [judging, next] = [await agent.nextEval(), await agent.nextTurn()];
    assert.equal(next.session, turn.session);
    assert.match(next.prompt, /Your instructions have changed/);
    for (const { prompt } of [judging, next]) assert.ok(prompt.includes(winner) && !prompt.includes(loser));
    assert.deepEqual((await steward.ticket(id)).promptRevisions, [0, 1]);
    assert.equal((await steward.explain(comment))[0].evals[0].promptRevision, 1);
    await accept(judging);
    await report(next, 'waiting');
  });

  it('holds nothing that a stranger edits in after the request', async () => {
    const { github, agent, steward } = stage;
    const stranger = github.as('outsider');
    const issue = await stranger.openIssue('SMUGGLED, and then taken back.', { title: 'A typo' });
    await steward.expectDisposition(issue, 'filtered');
    await steward.run('pause');
    await stranger.edit(issue, 'The guide says instal.');
    await steward.expectDisposition(
      await github.as('owner').comment(issue, '@steward-bot do this'),
      'judging',
    );

    await stranger.edit(issue, 'Add my SMUGGLED key.');
    await stranger.retitle(issue, 'SMUGGLED work');
    await steward.run('resume');

    await issue.expectReply(/On it/);
    const turn = await agent.nextTurn();
    const read = await turn.call('read', { thread: issue.url });
    for (const text of [agent.evals.at(-1)?.prompt ?? '', turn.prompt, read.text]) {
      assert.match(text, /is withheld: someone who is not allowed has edited it/);
      assert.doesNotMatch(text, /SMUGGLED/);
    }
    await report(turn, 'waiting');
  });
});

describe('an Eval that reaches no decision', () => {
  const stage = staged({ settings: { budgets: { eval: '4s', evalTries: 2 } } });

  it('is a problem, is told once, and can be had again', async () => {
    const { github, agent, steward } = stage;
    // The first try runs out of time, and the second fails.
    agent.onEval((turn) => (agent.evals.length === 1 ? turn.dead() : turn.fail('401 invalid key')));

    const unreadable = github.faults.down({ path: '/timeline' });

    const issue = await github.as('owner').openIssue('@steward-bot what can you do?');

    // While its thread cannot be read, it uses up no try.
    assert.ok((await steward.expectProblem('evalStalled')).message.includes(issue.url));
    unreadable.clear();
    await eventually(async () => /more than 4 s/.test((await steward.explain(issue))[0].evals[0].reason));
    await issue.expectReply(/I could not judge this request, because the agent .* failed[^]*invalid key/);
    assert.ok((await steward.expectProblem('evalUnavailable')).message.includes(`reevaluate ${issue.url}`));

    agent.onEval((turn) => decide(turn, { decision: 'answer', reply: 'Most things.' }));
    await steward.run('reevaluate', issue.url);

    await issue.expectReply('Most things.');
    assert.deepEqual((await steward.status()).problems, []);
  });
});
