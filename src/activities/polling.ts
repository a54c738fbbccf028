import { cancellationSignal } from '@temporalio/activity';
import { messageOf } from '../domain/message-of.ts';
import type { Source } from '../intake/source.ts';
import { policyInForce } from '../ledger/policies.ts';
import { clearProblem, raiseProblem } from '../ledger/problems.ts';
import { watchedThreads } from '../ledger/tickets.ts';
import { expectReadBy, findThread, findTrigger, readPosition, storeBatch } from '../ledger/triggers.ts';
import type { Control } from './control.ts';
import { waitAskedBy } from './failures.ts';
import { redacted } from './redacted.ts';

const longestBackOff = 10_000;

export interface Polled {
  readonly failed: boolean;
  /** Milliseconds until the next poll. */
  readonly wait: number;
}

export interface PollingActivities {
  /** Gives nothing for a source that is no longer set up. A key that was stored before reads nothing. */
  poll(source: string, key: string, rung: string[]): Promise<Polled | undefined>;
}

export function pollingActivities(control: Control): PollingActivities {
  return {
    async poll(name, key, rung) {
      const source = control.sources.get(name);
      if (!source) return undefined;
      const signal = cancellationSignal();
      try {
        const more = await pollOnce(control, source, { key, rung, signal });
        return { failed: false, wait: more ? 0 : source.pollInterval };
      } catch (error) {
        signal.throwIfAborted();
        await noteUnread(control, source, error);
        return { failed: true, wait: waitAskedBy(error) ?? Math.min(source.pollInterval, longestBackOff) };
      }
    },
  };
}

/** Reads and stores one batch, and says whether more is waiting. */
export async function pollOnce(
  { ledger, redact }: Control,
  source: Source,
  { key, rung, signal }: { key: string; rung: readonly string[]; signal: AbortSignal },
): Promise<boolean> {
  const { db } = ledger;
  const position = await readPosition(db, source.name);
  if (position?.poll === key) return true;
  const batch = await source.poll({
    cursor: position?.cursor,
    watched: await watchedThreads(db),
    watchDefaultBranch: (await policyInForce(db)).policy.admission.ci !== 'ignore',
    rung,
    isRecorded: async (id) => (await findTrigger(db, id)) !== undefined,
    recordedMessage: async (id) => {
      const trigger = (await findTrigger(db, id))?.body;
      return trigger?.kind === 'message' ? trigger : undefined;
    },
    knownThread: (id) => findThread(db, id),
    signal,
  });

  const troubles = redact(batch.troubles?.join(' ') ?? '');
  return ledger.transact(async (tx) => {
    // An attempt that Temporal had given up on must not set the position back.
    if ((await readPosition(tx.db, source.name))?.poll !== position?.poll) return true;
    await storeBatch(tx, source.name, key, redacted(batch, redact));
    await expectReadBy(tx.db, source.name, staleAfter(source, tx.now));
    if (troubles) await raiseProblem(tx.db, problemKey(source), { kind: 'sourceFailing', message: troubles });
    else await clearProblem(tx.db, problemKey(source));
    return batch.more;
  });
}

export function staleAfter({ pollInterval }: Source, time: number): number {
  return Math.ceil(time + 2 * pollInterval + 120_000);
}

const problemKey = (source: Source): string => `source/${source.name}`;

async function noteUnread({ ledger, redact, log }: Control, source: Source, error: unknown): Promise<void> {
  const kind = waitAskedBy(error) === undefined ? 'sourceFailing' : 'rateLimited';
  const message = redact(`Cannot read from ${source.name}: ${messageOf(error)}`);
  log.warn(message);
  await raiseProblem(ledger.db, problemKey(source), { kind, message });
}
