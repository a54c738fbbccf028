import { createHash } from 'node:crypto';
import type { z } from 'zod';
import type { Db } from '../../ledger/database.ts';
import { type KeyedOutcome, type KeyedWrite, onceByKey } from '../../ledger/idempotency.ts';
import type { WriteContext, WriteOperation } from './operation.ts';

/** For each ledger, the end of the latest call with each key that is under way. */
const underWay = new WeakMap<Db, Map<string, Promise<unknown>>>();

/**
 * Carries a write out once for its caller's key. A repeat gets the first answer, and waits for it if need be.
 * `input` must be as the operation's schema gave it, so that the order of its fields does not matter.
 */
export async function runOnce<Input extends z.ZodObject, Output>(
  operation: WriteOperation<Input, Output>,
  context: WriteContext,
  input: z.output<Input>,
  { caller, key }: Omit<KeyedWrite, 'fingerprint'>,
): Promise<KeyedOutcome<Output>> {
  const { operator } = context;
  const fingerprint = createHash('sha256')
    .update(JSON.stringify([operation.name, input]))
    .digest('hex');
  const attempt = (): Promise<KeyedOutcome<Output>> =>
    onceByKey(operator.ledger, { caller, key, fingerprint }, (ledger) =>
      operation.run({ ...context, operator: { ...operator, ledger } }, input),
    );
  const calls = underWay.get(operator.ledger.db) ?? new Map<string, Promise<unknown>>();
  underWay.set(operator.ledger.db, calls);
  const slot = `${caller} ${key}`;
  const running = calls.get(slot)?.then(attempt, attempt) ?? attempt();
  calls.set(slot, running);
  try {
    return await running;
  } finally {
    if (calls.get(slot) === running) calls.delete(slot);
  }
}
