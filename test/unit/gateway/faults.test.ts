import assert from 'node:assert/strict';
import { connectionFault, faultInAnswer, faultInStream } from '../../../src/gateway/faults.ts';

const now = Date.UTC(2027, 0);
const judge = (status: number, error: unknown, headers = {}) =>
  faultInAnswer({ host: 'api.example', status, headers, text: JSON.stringify({ error }) }, now);

describe("judging a provider's error", () => {
  const cases: [number, unknown, string | undefined][] = [
    [429, { message: 'Rate limit reached. Upgrade at https://api.example/settings/billing' }, 'passing'],
    [429, { status: 'RESOURCE_EXHAUSTED', message: 'Check your plan and billing details' }, 'passing'],
    [529, { type: 'overloaded_error' }, 'passing'],
    [500, { message: 'Could not check the API key' }, 'passing'],
    [408, null, 'passing'],
    [429, { type: 'insufficient_quota' }, 'lasting'],
    [429, { code: 'rate_limit_exceeded', message: 'Request too large for gpt-5: Limit 30000' }, 'lasting'],
    [429, { message: 'Quota exceeded for metric: requests, limit: 0, model: gemini-3-pro' }, 'lasting'],
    [429, { message: 'Quota exceeded for metric: requests, limit: 10, model: gemini-3-pro' }, 'passing'],
    [401, { message: 'Try again' }, 'lasting'],
    [402, { message: 'Insufficient Balance' }, 'lasting'],
    [404, 'model "m" not found', 'lasting'],
    [400, { code: 'model_decommissioned' }, 'lasting'],
    [400, { details: [{ reason: 'API_KEY_INVALID' }] }, 'lasting'],
    [400, { type: 'invalid_request_error', message: 'Your credit balance is too low' }, 'lasting'],
    [400, { message: 'prompt is too long: 500429 tokens' }, undefined],
    [413, { message: 'Request too large' }, undefined],
  ];

  it('goes by status and kind before words', () => {
    for (const [status, error, kind] of cases)
      assert.equal(judge(status, error)?.kind, kind, JSON.stringify(error));
  });

  it("gives the provider's words, whatever their form", () => {
    assert.equal(judge(404, 'No such model')?.reason, 'api.example answered 404: No such model');
    const page = { host: 'api.example', status: 502, headers: {}, text: '<h1>Bad\n Gateway</h1>' };
    assert.equal(faultInAnswer(page, now)?.reason, 'api.example answered 502: <h1>Bad Gateway</h1>');
  });

  it('finds the status of an error within a stream', () => {
    const errors = [
      { code: 502 },
      { code: 'server_error' },
      { code: 'insufficient_quota' },
      { code: 'invalid_prompt' },
    ];

    assert.deepEqual(
      errors.map((error) => faultInStream('api.example', error, now)?.kind),
      ['passing', 'passing', 'lasting', undefined],
    );
  });

  it('takes a certificate that is not trusted for lasting', () => {
    const error = Object.assign(new Error('self-signed certificate'), {
      code: 'DEPTH_ZERO_SELF_SIGNED_CERT',
    });

    assert.match(JSON.stringify(connectionFault('api.example', error)), /lasting.*NODE_EXTRA_CA_CERTS/);
  });

  it('reads when to come back', () => {
    const limit = (name: string, remaining: string, reset: string) => ({
      [name.replace('*', 'remaining')]: remaining,
      [name.replace('*', 'reset')]: reset,
    });
    const waits: [object, number | undefined, object?][] = [
      [{ 'retry-after': '90' }, 90_000],
      [{ 'retry-after': 'Fri, 01 Jan 2027 00:02:00 GMT' }, 120_000],
      [{ 'retry-after': '1', 'retry-after-ms': '250' }, 250],
      [
        { ...limit('x-ratelimit-*-requests', '0', '6m0.5s'), ...limit('x-ratelimit-*-tokens', '9', '2h') },
        360_500,
      ],
      [{ ...limit('x-ratelimit-*-requests', '5', '1h'), ...limit('x-ratelimit-*-tokens', '9', '20ms') }, 20],
      [limit('anthropic-ratelimit-input-tokens-*', '0', '2027-01-01T00:00:30Z'), 30_000],
      [limit('x-ratelimit-*', '0', String(now + 7000)), 7000],
      [limit('x-ratelimit-*', '0', String(now / 1000 + 8)), 8000],
      [{}, 37_000, { details: [{ quotaId: 'a' }, { retryDelay: '37s' }] }],
      [{ 'retry-after': '-1' }, undefined],
      [{ 'retry-after': 'soon' }, undefined],
    ];

    for (const [headers, wait, error = {}] of waits) {
      const fault = judge(429, error, headers);
      assert.equal(fault?.kind === 'passing' && fault.resetAt, wait && now + wait, JSON.stringify(headers));
    }
  });
});
