import { z } from 'zod';
import { isPattern } from '../../domain/repository.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import { isRateLimit } from '../source-error.ts';
import type { AccountOptions, RepositoryClient } from './connection.ts';
import { answered, ForgeError, nothingOn } from './forge-error.ts';

/** Works on an issue or pull request. A 404 means `gone` only if the repository is there and the thread is not. */
export async function onThread<T>(
  client: RepositoryClient,
  thread: ThreadId,
  work: (number: number) => Promise<T>,
): Promise<T> {
  const number = client.ids.numberOf(thread);
  if (number === undefined) throw new ForgeError(`${thread} is no issue or pull request`, { kind: 'gone' });
  try {
    return await work(number);
  } catch (error) {
    if (!answered(error, 404)) throw error;
    if (await client.get(z.object({}), `issues/${number}`, { fresh: true }).catch(nothingOn(404)))
      throw error;
    // Another repository may have taken this one's former name.
    if (!(await keepsItsName(client))) return onThread(client, thread, work);
    throw new ForgeError(`#${number} does not exist, or was deleted or transferred`, { kind: 'gone' }, 404);
  }
}

/** Asks by id. */
async function keepsItsName(client: RepositoryClient): Promise<boolean> {
  const used = client.repository.full_name.toLowerCase();
  return (await client.readRepository()).full_name.toLowerCase() === used;
}

/** A new repository can take a name that was given up. Among several, a quiet one may not hear of its renaming for minutes. */
export function distrustsNames({ repositories }: Pick<AccountOptions, 'repositories'>): boolean {
  return repositories.length > 1 || repositories.some(isPattern);
}

/** A commit of the default branch, as the thread of its CI. */
export function commitThread({ ids, repository }: RepositoryClient, commit: string): Thread {
  return {
    id: ids.commitThread(commit),
    url: `${repository.html_url}/commit/${commit}`,
    title: `CI on ${repository.default_branch} at ${commit.slice(0, 7)}`,
    author: ids.deletedAccount,
    open: true,
  };
}

/** Ends a pull request's description, so that its merge closes the thread if that is an issue of the repository. */
export async function closingLine(client: RepositoryClient, thread: ThreadId | undefined): Promise<string> {
  const number = thread && client.ids.numberOf(thread);
  if (!number) return '';
  try {
    const issue = await client.get(z.object({ pull_request: z.object({}).nullish() }), `issues/${number}`);
    return issue.pull_request ? '' : `\n\nCloses #${number}`;
  } catch (error) {
    if (answered(error, 301, 404, 410)) return '';
    throw error;
  }
}

/** Under a rate limit, the one that was read last. */
export function latestRepository<T>(client: {
  readonly repository: T;
  readRepository(): Promise<T>;
}): Promise<T> {
  return client.readRepository().catch((error: unknown) => {
    if (isRateLimit(error)) return client.repository;
    throw error;
  });
}
