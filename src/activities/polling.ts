import { cancellationSignal } from '@temporalio/activity';
import { messageOf } from '../domain/message-of.ts';
import type { Source } from '../intake/source.ts';
import { hintsOf, removeHints } from '../ledger/hints.ts';
import { policyInForce } from '../ledger/policies.ts';
import { clearProblem, raiseProblem } from '../ledger/problems.ts';
import { watchedThreads } from '../ledger/tickets.ts';
import { expectReadBy, findThread, findTrigger, readPosition, storeBatch } from '../ledger/triggers.ts';
import type { Control } from './control.ts';
import { waitAskedBy } from './failures.ts';
import { catchUpTickets } from './forgotten.ts';
import { noteForgottenPulls, noteOwnPosts } from './own-posts.ts';
import { redacted } from './redacted.ts';

const longestBackOff = 10_000;
const hintsPerPoll = 1000;

export interface Polled {
  readonly failed: boolean;
  /** Milliseconds until the next poll. */
  readonly wait: number;
  /** Hints are waiting to be read. */
  readonly hasHints: boolean;
}

export interface PollingActivities {
  /** Gives nothing for a source that is no longer set up. A key that was stored before reads nothing. */
  poll(source: string, key: string, readsHints: boolean): Promise<Polled | undefined>;
  forgetRun(workflowId: string, runId: string): Promise<void>;
}

export function pollingActivities(control: Control): PollingActivities {
  return {
    async poll(name, key, readsHints) {
      const source = control.sources.get(name);
      if (!source) return undefined;
      const signal = cancellationSignal();
      const outcome = await pollOnce(control, source, { key, readsHints, signal }).then(
        (more) => ({ failed: false, wait: more ? 0 : source.pollInterval }),
        async (error: unknown) => {
          signal.throwIfAborted();
          await noteUnread(control, source, error);
          return { failed: true, wait: waitAskedBy(error) ?? Math.min(source.pollInterval, longestBackOff) };
        },
      );
      return { ...outcome, hasHints: (await hintsOf(control.ledger.db, name, 1)).length > 0 };
    },
    forgetRun: (workflowId, runId) => control.workflows.forget(workflowId, runId),
  };
}

/** Reads and stores one batch, and says whether more is waiting. */
export async function pollOnce(
  control: Control,
  source: Source,
  {
    key,
    readsHints,
    isStarting,
    signal,
  }: { key: string; readsHints: boolean; isStarting?: boolean; signal: AbortSignal },
): Promise<boolean> {
  const { ledger, redact } = control;
  const { db } = ledger;
  const position = await readPosition(db, source.name);
  if (position?.poll === key) return true;
  const hints = readsHints ? await hintsOf(db, source.name, hintsPerPoll) : [];
  const batch = await source.poll({
    cursor: position?.cursor,
    watched: await watchedThreads(db),
    watchDefaultBranch: (await policyInForce(db)).policy.admission.ci !== 'ignore',
    rung: hints.map(({ hint }) => hint),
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
    const clean = redacted(batch, redact);
    await storeBatch(tx, source.name, key, clean);
    await noteOwnPosts(tx, control, clean.ownPosts ?? [], isStarting);
    await noteForgottenPulls(tx, clean.threads);
    // A start reads every source first, since a ticket may have posted on several.
    if (!batch.more && !isStarting) await catchUpTickets(tx);
    await removeHints(tx.db, source.name, hints.at(-1)?.seq ?? 0);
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
