// The story of a plan, which runs on either forge.
import assert from 'node:assert/strict';
import { accept, deliver, report } from '../../../support/parts.ts';
import type { InProcessStage } from './stage.ts';

export const proposal = (summary: string) => ['plan', { summary }] as const;

/** Gives the pull request. */
export async function planReviseAndApprove(stage: InProcessStage) {
  const say = (login: string, text: string) => stage.github.as(login).comment(issue, text);
  stage.onEval((turn) => accept(turn, { planFirst: true }));
  const { issue, id, turn } = await stage.working('plan first, then fix the docs');
  assert.match(turn.prompt, /Plan first: nothing is pushed/);
  const branches = JSON.stringify(await branchesOf(stage));

  await deliver(turn);
  const corrected = await stage.nextTurn();
  assert.match(corrected.prompt, /needs an approved plan first/);
  await report(corrected, ...proposal('1. Use spaces.'));
  await stage.expectReply(issue, /waits for an approval of plan 1,[^]*1\. Use spaces\./);
  const evals = stage.evals.length;
  await say('outsider', '@steward-bot approve');
  await say('owner', '@steward-bot aprove');
  await stage.expectReply(issue, 'Did you mean `@steward-bot approve`?');
  await stage.expectNoTurn();
  const { tickets, slots } = await stage.steward.status();
  assert.deepEqual([tickets.find((each) => each.id === id).stage, slots.held], ['approval', 0]);
  assert.equal(stage.evals.length, evals);

  await say('writer', 'Use tabs.');
  await report(await stage.nextTurn(), ...proposal('1. Use tabs.\n2. Test it.'));
  // The revision is posted after this was written, and before it is read.
  await say('owner', '@steward-bot approve');
  await stage.stepper.work();
  const posted = await stage.expectReply(issue, /plan 2,.*replaces plan 1[^]*Use tabs/);
  await stage.expectReply(issue, 'written before I asked about plan 2');
  await stage.expectNoTurn();
  assert.equal(JSON.stringify(await branchesOf(stage)), branches);

  const edited = posted.body.replace('Test it.', 'Push nothing.');
  await stage.github.as('writer').edit(posted, edited);
  await say('owner', '@steward-bot approve');
  await stage.expectReply(issue, /plan 2,[^]*Test it/);
  await stage.expectReply(issue, 'plan 2 was edited or deleted');
  await stage.expectNoTurn();

  await say('writer', '@steward-bot /approve\nMind the FAQ.');
  await say('owner', '@steward-bot Approve.');
  await stage.expectReply(issue, `Approved for ${id}: plan 2.`);
  await stage.expectReply(issue, 'Plan 2 is approved already');
  const approved = await stage.nextTurn();
  assert.match(approved.prompt, /Plan 2 was approved[^]*Use tabs[^]*Mind the FAQ/);
  await report(approved, 'ready');
  const pull = await stage.expectPullRequest();
  await stage.expectReply(issue, 'Opened');
  assert.match(pull.body, /Done as asked[^]*as `writer` approved it\s+1\. Use tabs\.\n2\. Test it\./);
  return { issue, id, pull };
}

async function branchesOf({ github, gitea }) {
  return gitea ? (await gitea.get('branches')).map(({ name }) => name) : github.branches();
}
