// A write that comes with an `Idempotency-Key` records what each of its transactions gave, inside that transaction.
// A repeat is given those values in place of running them. So it is made once, wherever a crash fell.
import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Db } from './database.ts';
import { Ledger } from './ledger.ts';
import type { Tx } from './transaction.ts';

export interface KeyedWrite {
  /** Whose key it is. Two callers' keys never meet. */
  readonly caller: string;
  readonly key: string;
  /** A digest of what is asked. */
  readonly fingerprint: string;
}

export type KeyedOutcome<Answer> =
  | { readonly kind: 'done' | 'repeated'; readonly answer: Answer }
  /** The key was used for something else. */
  | { readonly kind: 'mismatch' };

export const keysKeptFor = 7 * 24 * 3_600_000;

/** The step that holds the whole answer. It sorts first. */
const answerStep = -1;

/** Calls with one key must not overlap. A refusal that changed nothing leaves the key unused. */
export async function onceByKey<Answer>(
  ledger: Ledger,
  write: KeyedWrite,
  work: (ledger: Ledger) => Promise<Answer>,
): Promise<KeyedOutcome<Answer>> {
  const { rows } = await sql<{ step: number; fingerprint: string; body: { value: Answer } }>`
    select step, fingerprint, body from idempotency_keys
    where caller = ${write.caller} and key = ${write.key} order by step limit 1`.execute(ledger.db);
  const [first] = rows;
  if (first && first.fingerprint !== write.fingerprint) return { kind: 'mismatch' };
  if (first?.step === answerStep) return { kind: 'repeated', answer: first.body.value };

  const recording = new RecordingLedger(ledger, write);
  const answer = await work(recording).finally(() => recording.stopRecording());
  await recordStep(ledger.db, write, answerStep, answer);
  return { kind: first ? 'repeated' : 'done', answer };
}

class RecordingLedger extends Ledger {
  readonly #plain: Ledger;
  #write: KeyedWrite | undefined;
  #steps = 0;

  constructor(plain: Ledger, write: KeyedWrite) {
    super(plain.db, plain.options);
    this.#plain = plain;
    this.#write = write;
  }

  /** Work that goes on after the answer is no part of it. */
  stopRecording(): void {
    this.#write = undefined;
  }

  override transact<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const [write, step] = [this.#write, this.#steps++];
    if (!write) return this.#plain.transact(work);
    return this.#plain.transact(async (tx) => {
      const { rows } = await sql<{ body: { value: Result } }>`select body from idempotency_keys
        where caller = ${write.caller} and key = ${write.key} and step = ${step}`.execute(tx.db);
      if (rows[0]) return rows[0].body.value;
      const value = await work(tx);
      await recordStep(tx.db, write, step, value);
      return value;
    });
  }
}

async function recordStep(db: Db, write: KeyedWrite, step: number, value: unknown): Promise<void> {
  const row = { ...write, step, body: JSON.stringify({ value }), at: Date.now() };
  await db.insertInto('idempotency_keys').values(row).execute();
}

export async function expireKeys(db: Db, before: number): Promise<void> {
  const batchSize = 500;
  for (let expired = batchSize; expired === batchSize; await setImmediate()) {
    const old = sql`(select rowid from idempotency_keys where at < ${before} limit ${batchSize})`;
    const removal = db.deleteFrom('idempotency_keys').where(sql`rowid`, 'in', old);
    expired = Number((await removal.executeTakeFirstOrThrow()).numDeletedRows);
  }
}
