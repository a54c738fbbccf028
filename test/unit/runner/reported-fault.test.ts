import assert from 'node:assert/strict';
import { RequestError } from '@agentclientprotocol/sdk';
import { limitResetIn, providerFailure, requestFailure } from '../../../src/runner/agent/failure.ts';
import { reportedFault } from '../../../src/runner/agent/reported-fault.ts';

const quota = 'You exceeded your current quota, please check your plan and billing details.';
const groq =
  'Rate limit reached for model `llama` on tokens per minute: Limit 500, Used 401. Please try again in 7m12.5s. ' +
  'Need more tokens? Upgrade at https://console.groq.com/settings/billing';
const google = `${quota} See https://ai.google.dev/gemini-api/docs/rate-limits. Please retry in 34.5s.`;
const codex = "You've hit your usage limit. Visit https://chatgpt.com/codex/settings/usage or try again at";

describe('an error that an agent reports', () => {
  const reported = (words: string, data?: object, resetAt?: number) =>
    requestFailure(RequestError.internalError(data, words), false, resetAt);
  const verdict = (words: string, data?: object) => {
    const { fault, transient } = reported(words, data);
    return fault?.kind === 'passing'
      ? `wait ${fault.status}`
      : (fault?.kind ?? (transient ? 'retry' : 'fail'));
  };
  const judges = (cases: [string, string, object?][]) =>
    assert.deepEqual(
      cases.map(([, words, data]) => [verdict(words, data), words]),
      cases.map(([expected, words]) => [expected, words]),
    );

  it('is judged by its status and its kind before its words', () => {
    judges([
      ['wait 429', '429 See your billing page, and your API key'],
      ['wait 503', 'unexpected status 503: authentication service is down'],
      ['wait 529', 'API Error: 529 {"type":"overloaded_error"}', { errorKind: 'server_error' }],
      ['wait 429', 'Ask your admin about billing', { errorKind: 'rate_limit' }],
      ['wait 429', `${codex} 3:37 PM.`, { codexErrorInfo: 'usageLimitExceeded' }],
      ['wait 502', 'Lost', { codexErrorInfo: { responseStreamDisconnected: { httpStatusCode: 502 } } }],
      ['lasting', '401 Unauthorized, try again'],
      ['lasting', 'unexpected status 405 Method Not Allowed'],
      ['lasting', 'API Error: 407 Sign in to the proxy'],
      ['lasting', '410 Gone'],
      ['lasting', 'Try again later', { errorKind: 'billing_error' }],
      ['lasting', 'There is an issue with the selected model', { errorKind: 'model_not_found' }],
      ['fail', 'API Error: 400 the rate limit field is malformed'],
    ]);
  });

  it('is waited out when its words are of a limit, load or the network', () => {
    judges([
      ['wait 429', groq],
      ['wait 429', google],
      ['wait 429', 'Resource exhausted. Please try again later.'],
      ['wait 503', 'Overloaded'],
      ['wait 502', 'Provider returned error'],
      ['wait 504', 'Request timed out'],
      ['wait undefined', 'terminated', { service: 'session', errorName: 'UnknownError' }],
      ['wait undefined', 'read ECONNRESET'],
    ]);
  });

  it('lasts when it is of the account or the model, whatever its status', () => {
    judges([
      ['lasting', '429 insufficient_quota'],
      ['lasting', `429 ${quota}`],
      [
        'lasting',
        'Quota exceeded. Check your plan and billing details.',
        { codexErrorInfo: 'usageLimitExceeded' },
      ],
      ['lasting', '400 Your credit balance is too low'],
      ['lasting', 'Incorrect API key provided'],
      ['lasting', 'Model Not Exist'],
      ['lasting', '429 Request too large for gpt-5 on tokens per min (TPM): Limit 30000, Requested 36055'],
      ['lasting', `${google} Quota exceeded for metric: requests, limit: 0, model: gemini-3-pro`],
    ]);
  });

  it("is the ticket's own when nothing points at the provider", () => {
    judges([
      ['fail', 'at most 4290 tokens, or 500 lines'],
      ['fail', 'Prompt is too long', { errorKind: 'invalid_request' }],
      ['retry', 'The database is locked, try again'],
      ['retry', 'Claude exited', { errorKind: 'transport_lost' }],
    ]);
    assert.equal(providerFailure('429 rate limit').fault?.kind, 'passing');
  });

  it('gives the time at which its words say to come back', () => {
    const now = new Date(2027, 0, 2, 14, 0).getTime();
    const waitOf = (words: string) => reportedFault(words, undefined, now).resetAt - now;
    assert.deepEqual([groq, google, `${codex} 3:37 PM.`, `${codex} Jan 3rd, 2027 2:00 PM.`].map(waitOf), [
      432_500,
      34_500,
      97 * 60_000,
      24 * 3_600_000,
    ]);
    assert.equal(waitOf('Rate limit. Try again in 2 hours 5 minutes or upgrade'), 125 * 60_000);
    assert.ok(!('resetAt' in reportedFault('Rate limit. Try again in 3 tokens', undefined, now)));
  });

  it('has the reset time of the limit that Claude said it had reached', () => {
    const update = (status: string) => ({
      _meta: { '_claude/rateLimit': { status, resetsAt: 1_800_000_000 } },
    });
    assert.equal(limitResetIn(update('allowed_warning')), undefined);
    const { fault } = reported(
      "You've hit your limit",
      { errorKind: 'rate_limit' },
      limitResetIn(update('rejected')),
    );
    assert.equal(fault.resetAt, 1_800_000_000_000);
  });
});
