import type { ThreadId } from '../../domain/thread.ts';

export const sourceName = 'github';

export function threadId(number: number): ThreadId {
  return `${sourceName}:${number}`;
}

export function commitThreadId(commit: string): ThreadId {
  return `${sourceName}:commit-${commit}`;
}

export function issueNumber(thread: ThreadId): number | undefined {
  const digits = /^github:(\d+)$/.exec(thread)?.[1];
  return digits ? Number(digits) : undefined;
}

export function threadCommit(thread: ThreadId): string | undefined {
  return /^github:commit-([\da-f]+)$/.exec(thread)?.[1];
}

/** The thread at a URL or `#12`. Given repositories (`owner/name`), it must be in one of them. */
export function githubThreadAt(reference: string, repositories?: readonly string[]): ThreadId | undefined {
  const place = placeAt(reference.trim());
  if (!place?.repository || !repositories) return place?.thread;
  return repositories.some((name) => name.toLowerCase() === place.repository) ? place.thread : undefined;
}

/** Where the repository is: its web host, and the names (`owner/name`) that it goes by. */
export interface Home {
  readonly host: string;
  readonly names: readonly string[];
}

/** The same name on another host is another repository. */
export function threadAtHome(reference: string, { host, names }: Home): ThreadId | undefined {
  const named = urlAt(reference.trim())?.host ?? host;
  return [host, `www.${host}`].includes(named) ? githubThreadAt(reference, names) : undefined;
}

/**
 * A form in which all the URLs of one message are equal, whatever the tab, query or name of the repository.
 * Apply it to both sides of a comparison.
 */
export function githubTriggerUrl(url: string): string {
  const parsed = urlAt(url.trim());
  const place = placeAt(url.trim());
  if (!parsed || !place) return url.trim();
  const fragment = parsed.hash.replace(/^#r(?=\d)/, '#discussion_r');
  const message = /^#(?:issuecomment-|pullrequestreview-|discussion_r)\d+$/.test(fragment) ? fragment : '';
  return `${parsed.host}/${place.thread}${message}`;
}

/** The threads of the repository that a text refers to. */
export function threadsReferredTo(text: string, home: Home): ThreadId[] {
  const references = text.match(/https?:\/\/[\w.:/-]*\w|(?<![\w&./-])(?:[\w.-]+\/[\w.-]+)?#\d+\b/g) ?? [];
  return references
    .flatMap((reference) => threadAtHome(reference, home) ?? [])
    .filter((thread) => issueNumber(thread) !== undefined);
}

function placeAt(reference: string): { repository?: string; thread: ThreadId } | undefined {
  const path = urlAt(reference)?.pathname.toLowerCase() ?? '';
  const [, repository, digits] =
    /^([\w.-]+\/[\w.-]+)?#([1-9]\d{0,9})$/.exec(reference.toLowerCase()) ??
    /^\/([^/]+\/[^/]+)\/(?:issues|pull)\/([1-9]\d{0,9})(?:\/|$)/.exec(path) ??
    [];
  if (digits) return { repository, thread: threadId(Number(digits)) };
  const [, home, commit] = /^\/([^/]+\/[^/]+)\/commit\/([\da-f]{40,64})(?:\/|$)/.exec(path) ?? [];
  return commit ? { repository: home, thread: commitThreadId(commit) } : undefined;
}

/** Parsing the name of a host takes quadratic time, and no link to a thread is nearly this long. */
function urlAt(reference: string): URL | null {
  return reference.length > 2000 ? null : URL.parse(reference);
}
