import type { Thread, ThreadId } from '../../domain/thread.ts';
import type { Client, ReadOptions } from './client.ts';
import { answered, GitHubError, nothingOn } from './github-error.ts';
import {
  deletedAccount,
  type Issue,
  issueSchema,
  type PullPayload,
  pullSchema,
  type Repository,
} from './payloads.ts';
import { commitThreadId, issueNumber } from './references.ts';

export async function readItem(
  client: Client,
  number: number,
  reading: ReadOptions = {},
): Promise<Issue | PullPayload> {
  const issue = await client.get(issueSchema, `issues/${number}`, reading);
  return issue.pull_request ? client.get(pullSchema, `pulls/${number}`, reading) : issue;
}

export function readPull(client: Client, thread: ThreadId): Promise<PullPayload> {
  return onThread(client, thread, (number) => client.get(pullSchema, `pulls/${number}`, { fresh: true }));
}

/** Works on an issue or pull request. A 404 means `gone` only if the repository is there and the thread is not. */
export async function onThread<T>(
  client: Client,
  thread: ThreadId,
  work: (number: number) => Promise<T>,
): Promise<T> {
  const number = issueNumber(thread);
  if (number === undefined) throw new GitHubError(`${thread} is no issue or pull request`, { kind: 'gone' });
  try {
    return await work(number);
  } catch (error) {
    if (!answered(error, 404)) throw error;
    if (await client.get(issueSchema, `issues/${number}`, { fresh: true }).catch(nothingOn(404))) throw error;
    await client.readRepository();
    throw new GitHubError(`#${number} does not exist, or was deleted or transferred`, { kind: 'gone' }, 404);
  }
}

/** A commit of the default branch, as the thread of its CI. */
export function commitThread(repository: Repository, commit: string): Thread {
  return {
    id: commitThreadId(commit),
    url: `${repository.html_url}/commit/${commit}`,
    title: `CI on ${repository.default_branch} at ${commit.slice(0, 7)}`,
    author: deletedAccount,
    open: true,
  };
}
