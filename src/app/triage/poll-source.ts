import { messageOf } from '../../domain/message-of.ts';
import { hintsOf, removeHints } from '../../ledger/hints.ts';
import { policyInForce } from '../../ledger/policies.ts';
import { clearProblem, raiseProblem } from '../../ledger/problems.ts';
import { watchedThreads } from '../../ledger/tickets.ts';
import { expectReadBy, findThread, findTrigger, readPosition, storeBatch } from '../../ledger/triggers.ts';
import type { HintReceiver, Source } from '../../platforms/source.ts';
import type { AppContext } from '../context.ts';
import { waitAskedBy } from '../failures.ts';
import { catchUpTickets } from '../recovery/catch-up-tickets.ts';
import { noteForgottenPulls, noteOwnPosts } from '../recovery/own-posts.ts';
import { redacted } from '../redact.ts';

const longestBackOff = 10_000;
const hintsPerPoll = 1000;

export interface Polled {
  readonly failed: boolean;
  /** Milliseconds until the next poll. */
  readonly wait: number;
  /** Hints are waiting to be read. */
  readonly hasHints: boolean;
}

export interface PollOptions {
  /** A key that was stored before reads nothing. */
  readonly key: string;
  readonly readsHints: boolean;
  /** It is part of a start's first read, before this process has posted anything. */
  readonly isStarting?: boolean;
  readonly signal: AbortSignal;
}

/** Gives nothing for a source that is no longer set up. */
export async function pollSource(
  app: AppContext,
  name: string,
  options: PollOptions,
): Promise<Polled | undefined> {
  const source = app.sources.get(name);
  if (!source) return undefined;
  const outcome = await pollOnce(app, source, options).then(
    (more) => ({ failed: false, wait: more ? 0 : source.pollInterval }),
    async (error: unknown) => {
      options.signal.throwIfAborted();
      await noteUnread(app, source, error);
      return { failed: true, wait: waitAskedBy(error) ?? Math.min(source.pollInterval, longestBackOff) };
    },
  );
  return { ...outcome, hasHints: (await hintsOf(app.ledger.db, name, 1)).length > 0 };
}

/** Reads and stores one batch, and says whether more is waiting. */
export async function pollOnce(
  app: AppContext,
  source: Source,
  { key, readsHints, isStarting, signal }: PollOptions,
): Promise<boolean> {
  const { ledger, redact } = app;
  const { db } = ledger;
  const position = await readPosition(db, source.name);
  if (position?.poll === key) return true;
  const hints = readsHints ? await hintsOf(db, source.name, hintsPerPoll) : [];
  const batch = await source.poll({
    cursor: position?.cursor,
    watched: await watchedThreads(db),
    watchDefaultBranch: (await policyInForce(db)).policy.admission.ci !== 'ignore',
    isStarting,
    hints: hints.map(({ hint }) => hint),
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
    await noteOwnPosts(tx, app, clean.ownPosts ?? [], isStarting);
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

async function noteUnread(
  { ledger, redact, log }: AppContext,
  source: Source,
  error: unknown,
): Promise<void> {
  const kind = waitAskedBy(error) === undefined ? 'sourceFailing' : 'rateLimited';
  const message = redact(`Cannot read from ${source.name}: ${messageOf(error)}`);
  log.warn(message);
  await raiseProblem(ledger.db, problemKey(source), { kind, message });
}

export function hintReceiverFor(
  source: string,
  { ledger, redact, log }: AppContext,
  notify: HintReceiver['notify'],
): HintReceiver {
  const key = `listener/${source}`;
  return {
    notify,
    trouble(message) {
      if (message) log.warn(redact(message));
      const noting = message
        ? raiseProblem(ledger.db, key, { kind: 'sourceFailing', message: redact(message) })
        : clearProblem(ledger.db, key);
      noting.catch((error: unknown) => log.warn(`Could not record a problem: ${messageOf(error)}`));
    },
  };
}
