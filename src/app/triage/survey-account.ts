// What an account's survey and its glances need of the ledger, and what they store in it.
import { type RepositoryKey, repositoryOf } from '../../domain/repository.ts';
import type { ThreadId } from '../../domain/thread.ts';
import { storeCursor, storedCursors } from '../../ledger/cursors.ts';
import { addHint } from '../../ledger/hints.ts';
import { watchedThreads } from '../../ledger/tickets.ts';
import { expectReadBy, findThread, readPosition } from '../../ledger/triggers.ts';
import type { ForgeAccount, Survey, SurveyedRepository } from '../../platforms/forge-account.ts';
import type { AppContext } from '../context.ts';
import { type PollOptions, staleAfter, watchesDefaultBranch } from './poll-once.ts';

/** Names the account's own cursor and hints. Those of a repository go by its key. */
export const accountRow = (forge: string): string => `${forge}/account`;

export async function surveyedRepositories(
  { ledger: { db }, repositories }: AppContext,
  { name }: ForgeAccount,
  isReady: (key: RepositoryKey) => boolean,
): Promise<SurveyedRepository[]> {
  const served = repositories.served(name);
  const cursors = await storedCursors(
    db,
    served.map(({ key }) => key),
  );
  const watched = new Map(served.map(({ key }): [RepositoryKey, ThreadId[]] => [key, []]));
  for (const thread of await watchedThreads(db)) watched.get(repositoryOf(thread) ?? '')?.push(thread);
  return served.map(({ key, entry }) => ({
    ...{ key, entry, cursor: cursors.get(key) },
    watched: watched.get(key) ?? [],
    isReady: isReady(key),
  }));
}

/** A new repository's cursor is stored with the time of the listing that found it, so no crash can move its start. */
export async function surveyOnce(
  { ledger }: AppContext,
  account: ForgeAccount,
  repositories: readonly SurveyedRepository[],
  { isStarting = false, signal }: PollOptions,
): Promise<Survey> {
  const row = accountRow(account.name);
  const { cursor } = (await readPosition(ledger.db, row)) ?? {};
  const survey = await account.survey({ cursor, repositories, isStarting, signal });
  await ledger.transact(async (tx) => {
    for (const [key, first] of survey.firstCursors)
      if (!(await readPosition(tx.db, key))) await storeCursor(tx, key, first);
    await storeCursor(tx, row, survey.cursor);
    await expectReadBy(tx.db, row, staleAfter(account, tx.now));
  });
  return survey;
}

/** What it finds is stored as hints, which last until a poll has read them. */
export async function glanceAt(
  { ledger }: AppContext,
  account: ForgeAccount,
  repositories: readonly SurveyedRepository[],
  signal: AbortSignal,
): Promise<void> {
  const { db } = ledger;
  const row = `${account.name}/glances`;
  const result = await account.glance({
    ...{ repositories, signal },
    cursor: (await readPosition(db, row))?.cursor,
    knownThread: (id) => findThread(db, id),
    watchesDefaultBranch: (key) => watchesDefaultBranch(db, key),
  });
  if (!result) return;
  await ledger.transact(async (tx) => {
    for (const { key, hint } of result.hints) await addHint(tx.db, key, hint);
    await storeCursor(tx, row, result.cursor);
  });
}
