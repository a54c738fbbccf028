import assert from 'node:assert/strict';
import { providerFailure } from '../../../../src/runner/agent/failure.ts';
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

describe("a provider's failure", () => {
  it('may pass when it is about load or the network', () => {
    const words = [
      'Overloaded',
      'status 503',
      '{"errorKind":"server_error"}',
      'read ECONNRESET',
      'Request timed out',
    ];
    assert.deepEqual(
      words.filter((failure) => !providerFailure(failure).transient),
      [],
    );
  });

  it('lasts when it is about the account or the request', () => {
    const words = [
      '429 insufficient_quota',
      '401 Unauthorized, try again',
      'Model not found',
      'at most 4290 tokens',
    ];
    assert.deepEqual(
      words.filter((failure) => providerFailure(failure).transient),
      [],
    );
  });
});
