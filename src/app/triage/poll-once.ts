import { messageOf } from '../../domain/message-of.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Db } from '../../ledger/database.ts';
import { readHints, removeHints } from '../../ledger/hints.ts';
import { policyFor } from '../../ledger/policies.ts';
import { clearProblem, type Problem, raiseProblem } from '../../ledger/problems.ts';
import { watchedThreads } from '../../ledger/tickets.ts';
import { takeThreadWakes } from '../../ledger/transaction.ts';
import { expectReadBy, findThread, findTrigger, readPosition, storeBatch } from '../../ledger/triggers.ts';
import type { RepositoryPollRequest } from '../../platforms/forge-account.ts';
import type { Source } from '../../platforms/source.ts';
import type { AppContext, RepositoryContext } from '../context.ts';
import { waitAskedBy } from '../failures.ts';
import { redactingNotes } from '../memory/note-text.ts';
import { catchUpTickets } from '../recovery/catch-up-tickets.ts';
import { noteForgottenPulls } from '../recovery/forgotten-pulls.ts';
import { noteOwnPosts } from '../recovery/own-posts.ts';
import { redacted } from '../redact.ts';

const hintsPerPoll = 1000;

export interface PollOptions {
  /** A key that was stored before reads nothing. */
  readonly key: string;
  readonly readsHints: boolean;
  /** It is part of a start's first read, before this process has posted anything. */
  readonly isStarting?: boolean;
  /** Of a repository: it reads the lists of changes, and visits no thread in turn. */
  readonly isBrief?: boolean;
  /** Takes the threads that have new triggers. Without it, each one's workflow is woken. */
  readonly route?: (threads: readonly ThreadId[]) => Promise<void>;
  readonly signal: AbortSignal;
}

/** Reads and stores one batch of a chat, or of the repository whose context it is given, and says whether more is waiting. */
export async function pollOnce(
  app: AppContext | RepositoryContext,
  source: Source,
  { key, readsHints, isStarting, isBrief, route, signal }: PollOptions,
): Promise<boolean> {
  const { ledger, redact } = app;
  const { db } = ledger;
  const repository = source.hostsRepository && 'key' in app ? app.key : undefined;
  const name = repository ?? source.name;
  const position = await readPosition(db, name);
  if (position?.poll === key) return true;
  const hints = readsHints ? await readHints(db, name, hintsPerPoll) : [];
  const request: RepositoryPollRequest = {
    cursor: position?.cursor,
    watched: await watchedThreads(db),
    watchDefaultBranch: await watchesDefaultBranch(db, repository),
    isStarting,
    isBrief,
    hints: hints.map(({ hint }) => hint),
    isRecorded: async (id) => (await findTrigger(db, id)) !== undefined,
    recordedMessage: async (id) => {
      const trigger = (await findTrigger(db, id))?.body;
      return trigger?.kind === 'message' ? trigger : undefined;
    },
    knownThread: (id) => findThread(db, id),
    signal,
  };
  const batch = await source.poll(request);

  const troubles = redact(batch.troubles?.join(' ') ?? '');
  let threads: ThreadId[] = [];
  const more = await ledger.transact(async (tx) => {
    // An attempt that Temporal had given up on must not set the position back.
    if ((await readPosition(tx.db, name))?.poll !== position?.poll) return true;
    const clean = redacted(batch, redactingNotes(redact, source.handles));
    await storeBatch(tx, name, key, clean);
    await noteOwnPosts(tx, app, clean.ownPosts ?? [], isStarting);
    await noteForgottenPulls(tx, clean.threads);
    // A start reads every source first, since a ticket may have posted on several.
    if (!batch.more && !isStarting) await catchUpTickets(tx);
    await removeHints(tx.db, name, hints.at(-1)?.seq ?? 0);
    // A quiet repository is seldom read, so its account's survey stands for it.
    if (!repository) await expectReadBy(tx.db, name, staleAfter(source, tx.now));
    if (troubles) await raiseProblem(tx.db, problemKey(name), { kind: 'sourceFailing', message: troubles });
    else await clearProblem(tx.db, problemKey(name));
    if (route) threads = takeThreadWakes(tx, () => true);
    return batch.more;
  });
  if (threads.length > 0) await route?.(threads);
  return more;
}

export async function watchesDefaultBranch(db: Db, key: RepositoryKey | undefined): Promise<boolean> {
  return (await policyFor(db, key)).policy.admission.ci !== 'ignore';
}

export function staleAfter({ pollInterval }: Pick<Source, 'pollInterval'>, time: number): number {
  return Math.ceil(time + 2 * pollInterval + 120_000);
}

export const problemKey = (source: string): string => `source/${source}`;

export function unreadProblem(place: string, error: unknown): Problem {
  const kind = waitAskedBy(error) === undefined ? 'sourceFailing' : 'rateLimited';
  return { kind, message: `Cannot read from ${place}: ${messageOf(error)}` };
}
