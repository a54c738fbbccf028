import assert from 'node:assert/strict';
import { providerFailure } from '../../../src/runner/agent/failure.ts';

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
