import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually.ts';
import { TICKET } from './rig.ts';
import { scriptedRigs } from './scripted-rig.ts';

describe('steering', () => {
  const open = scriptedRigs();

  it('brings a message into the running turn, also one that came while it was starting', async () => {
    const { agent, turn: run, steer } = await open();
    const result = run();
    await steer('Also fix the title', 'early');
    const turn = await agent.nextTurn();
    assert.equal(await turn.steered(), 'Also fix the title');
    await steer('And the footer', 'late');
    assert.equal(await turn.steered(), 'And the footer');
    turn.end();
    assert.deepEqual(await result, { ending: { kind: 'finished' }, read: ['request', 'early', 'late'] });
  });

  it('cuts the turn short when the agent cannot be steered', async () => {
    const { begin, steer } = await open({ steerable: false, budgets: { steering: 20 } });
    const { turn, result } = await begin();
    await turn.sh('true');
    await steer('Stop that');
    assert.deepEqual(await result, { ending: { kind: 'cutShort' }, read: ['request'] });
    await turn.dead();
    assert.equal(turn.cancelled, true);
  });

  it('cuts the turn short when a command keeps the message from the model', async () => {
    const { begin, steer, control } = await open({ budgets: { steering: 200 } });
    const { turn, result } = await begin();
    void turn.sh('sleep 600');
    await eventually(() => control.log.some(({ kind }) => kind === 'ran'));
    await steer('Stop that');
    assert.deepEqual(await result, { ending: { kind: 'cutShort' }, read: ['request'] });
  });

  it("leaves unread a message that meets the turn's end", async () => {
    const { begin, control, runner } = await open();
    const { turn, result } = await begin();
    control.steering = async () => {
      turn.end();
      await result;
      return { prompt: 'Too late', inputs: ['comment'] };
    };
    await runner.steer({ ticket: TICKET, epoch: 1 });
    assert.deepEqual((await result).read, ['request']);
  });

  it('asks for nothing on behalf of a turn that is not running', async () => {
    const { begin, control, runner } = await open();
    await begin();
    control.steering = () => assert.fail('Control was asked');
    await runner.steer({ ticket: TICKET, epoch: 7 });
    await runner.steer({ ticket: 'T-2', epoch: 1 });
  });
});
