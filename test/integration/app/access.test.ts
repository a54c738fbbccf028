import assert from 'node:assert/strict';
import { reviewLogins, reviewRequesters } from '../../../src/app/access/review-access.ts';
import { reply } from '../../../src/app/commands/index.ts';
import { eventually } from '../../support/eventually.ts';
import { rigged } from './rig.ts';

describe('access that changes on the forge', () => {
  const stage = rigged();
  const team = 'acme/docs-team';
  const notices = async (rig, id) => (await rig.ticket(id)).notes.filter(({ kind }) => kind === 'policy');

  it('does not admit whoever claims an allowed login, even one that never wrote, until it is listed anew', async () => {
    const { github } = stage;
    const rig = await stage.start();
    await reviewLogins(rig.control);
    github.deleteAccount('writer');
    github.addAccount('writer');

    await github.as('writer').openIssue('@steward-bot fix the docs');
    await rig.settle();

    assert.match(await rig.problem('loginChanged'), /The login writer .* does not admit/);
    github.assertNothingElse();
    await rig.allow(['owner']);
    await rig.allow(['owner', 'writer']);
    await rig.request('writer');
    assert.equal(await rig.problem('loginChanged'), undefined);
  });

  it('keeps that a problem while the former holder has an open ticket', async () => {
    const rig = await stage.start();
    await rig.request('writer');
    stage.github.deleteAccount('writer');
    stage.github.addAccount('writer');

    await reviewLogins(rig.control);
    await reviewRequesters(rig.control);

    assert.ok(await rig.problem('loginChanged'));
  });

  it('gives the open tickets of someone who left a team one notice, which a new policy does not repeat', async () => {
    const { github } = stage;
    github.addToTeam(team, 'writer');
    const rig = await stage.start({ allow: ['owner', `team:${team}`] });
    const [left, stayed] = [await rig.request('writer'), await rig.request('owner')];

    github.removeFromTeam(team, 'writer');
    await eventually(() =>
      reviewRequesters(rig.control).then(async () => (await notices(rig, left.id)).length > 0),
    );
    await reviewRequesters(rig.control);
    await rig.allow(['owner']);

    const [notice, ...more] = await notices(rig, left.id);
    assert.match(notice.changes[0], /no longer admits/);
    assert.deepEqual([more, await notices(rig, stayed.id)], [[], []]);
  });

  it("resumes an ended ticket at the operator's reply only if its requester is allowed today", async () => {
    const { github } = stage;
    for (const login of ['owner', 'writer']) github.addToTeam(team, login);
    const rig = await stage.start({ allow: [`team:${team}`] });
    const [left, stayed] = [await rig.request('writer'), await rig.request('owner')];
    for (const { id } of [left, stayed]) await rig.turn(id, { state: 'dropped' });
    github.removeFromTeam(team, 'writer');
    await rig.settle();
    for (const { issue } of [left, stayed]) await issue.expectReply('dropped');

    const replies = Promise.allSettled([left, stayed].map(({ id }) => reply(rig.operator, id, 'Once more.')));
    await eventually(() => rig.route().then(async () => (await rig.stateOf(stayed.id)) === 'working'));

    const [refused, given] = await replies;
    assert.match(refused.reason.message, /T-1 cannot resume/);
    assert.deepEqual([given.value, await rig.stateOf(left.id)], [stayed.id, 'dropped']);
  });
});
