import assert from 'node:assert/strict';
import { scriptedRigs } from '../scripted-rig.ts';

describe("an agent's own ending", () => {
  const open = scriptedRigs();

  it('shows its cause when the turn was cut off, or the key rejected', async () => {
    const { begin } = await open();
    for (const [end, cause, transient] of [
      [(turn) => turn.cutOff('max_tokens'), /cut off.*tokens/, true],
      [(turn) => turn.cutOff('max_turn_requests'), /cut off.*requests/, true],
      [(turn) => turn.requireAuthentication(), /rejected the key.*agent\.env/, false],
    ]) {
      const { turn, result } = await begin();
      end(turn);
      const { ending } = await result;
      assert.deepEqual([ending.kind, ending.transient], ['failed', transient]);
      assert.match(ending.reason, cause);
    }
  });
});
