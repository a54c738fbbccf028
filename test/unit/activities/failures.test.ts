import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { toFailure } from '../../../src/activities/interceptor.ts';
import { Unrecoverable } from '../../../src/app/failures.ts';
import { SourceError } from '../../../src/platforms/source-error.ts';

const redact = (text) => text.replaceAll('s3cret', '***');

describe('the failure that Temporal keeps', () => {
  it('has the type, stack and causes of the error, and no secret', () => {
    const error = new SourceError('Slow down, s3cret.', { kind: 'rateLimited', wait: 5000 });
    error.cause = Object.assign(new TypeError('Bad token s3cret'), { headers: 's3cret', cause: error });

    const failure = toFailure(error, redact);

    assert.deepEqual(
      [failure.type, failure.nonRetryable, failure.nextRetryDelay, failure.cause.type, failure.cause.message],
      ['SourceError.rateLimited', false, 5000, 'TypeError', 'Bad token ***'],
    );
    assert.match(failure.stack, /failures\.test\.ts/);
    assert.doesNotMatch(inspect(failure, { depth: null }), /s3cret/);
  });

  it('is not retried when it cannot heal', () => {
    assert.equal(toFailure(new Unrecoverable('No such ticket.'), redact).nonRetryable, true);
  });
});
