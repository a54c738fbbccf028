import type { ThreadId } from '../../domain/thread.ts';
import type { Trigger } from '../../domain/trigger.ts';
import type { References } from '../source.ts';
import type { RepositoryIds } from './ids.ts';

/** Where the repository is: its web host, and the names (`owner/name`) that it goes by. */
export interface Home {
  readonly host: string;
  readonly names: readonly string[];
}

/** How a kind of forge writes its links. */
export interface LinkStyle {
  /** Each character that makes a reference of a number. */
  readonly signs: string;
  /** The part of a path before a pull request's number. */
  readonly pulls: string;
  /** What stands before an inline comment's id in a fragment. */
  readonly inlineFragment: string;
  /** The forge may be served below a path. */
  readonly mayHavePrefix: boolean;
}

/** Reads links and short references to one repository's threads. */
export class ForgeReferences implements References {
  readonly #ids: RepositoryIds;
  readonly #inlineFragment: string;
  readonly #short: RegExp;
  readonly #threadPath: RegExp;
  readonly #commitPath: RegExp;
  readonly #inText: RegExp;

  constructor(ids: RepositoryIds, { signs, pulls, inlineFragment, mayHavePrefix }: LinkStyle) {
    const repository = `${mayHavePrefix ? '' : '^'}/([^/]+/[^/]+)`;
    this.#ids = ids;
    this.#inlineFragment = inlineFragment;
    this.#short = new RegExp(String.raw`^([\w.-]+/[\w.-]+)?[${signs}]([1-9]\d{0,9})$`);
    this.#threadPath = new RegExp(String.raw`${repository}/(?:issues|${pulls})/([1-9]\d{0,9})(?:/|$)`);
    this.#commitPath = new RegExp(String.raw`${repository}/commit/([\da-f]{40,64})(?:/|$)`);
    this.#inText = new RegExp(
      String.raw`https?://[\w.:/-]*\w|(?<![\w&./-])(?:[\w.-]+/[\w.-]+)?[${signs}]\d+\b`,
      'g',
    );
  }

  threadAt(reference: string, repositories?: readonly string[]): ThreadId | undefined {
    const place = this.#placeAt(reference.trim());
    if (!place?.repository || !repositories) return place?.thread;
    return repositories.some((name) => name.toLowerCase() === place.repository) ? place.thread : undefined;
  }

  /** The same name on another host is another repository. */
  threadAtHome(reference: string, { host, names }: Home): ThreadId | undefined {
    const named = urlAt(reference.trim())?.host ?? host;
    return [host, `www.${host}`].includes(named) ? this.threadAt(reference, names) : undefined;
  }

  /** The threads of the repository that a text refers to. */
  threadsReferredTo(text: string, home: Home): ThreadId[] {
    return (text.match(this.#inText) ?? [])
      .flatMap((reference) => this.threadAtHome(reference, home) ?? [])
      .filter((thread) => this.#ids.numberOf(thread) !== undefined);
  }

  repositoryAt(url: string): string | undefined {
    return this.#placeAt(url)?.repository;
  }

  namesMessage(reference: string): boolean {
    return Boolean(URL.parse(`https://${this.triggerUrl(reference)}`)?.hash);
  }

  /** A forge numbers its comments in the order in which they were written, across all threads. */
  isEarlier(url: string, other: string): boolean | undefined {
    const [first, second] = [url, other].map((each) => /#issuecomment-(\d+)$/.exec(each)?.[1]);
    return first && second ? BigInt(first) < BigInt(second) : undefined;
  }

  leadsTo(reference: string, { url, body }: { readonly url: string; readonly body: Trigger }): boolean {
    const wanted = this.triggerUrl(reference);
    // A review and its inline comments are one trigger.
    const comments = body.kind === 'message' ? (body.review?.comments ?? []) : [];
    return (
      this.triggerUrl(url) === wanted ||
      comments.some(({ id }) => wanted.endsWith(`#${this.#inlineFragment}${id.slice(1)}`))
    );
  }

  /**
   * A form in which all the URLs of one message are equal, whatever the tab, query or name of the repository.
   * Apply it to both sides of a comparison.
   */
  triggerUrl(url: string): string {
    const parsed = urlAt(url.trim());
    const place = this.#placeAt(url.trim());
    if (!parsed || !place) return url.trim();
    const fragment = parsed.hash.replace(/^#r(?=\d)/, `#${this.#inlineFragment}`);
    const message = /^#(?:issuecomment-|pullrequestreview-|discussion_r)\d+$/.test(fragment) ? fragment : '';
    return `${parsed.host}/${place.thread}${message}`;
  }

  #placeAt(reference: string): { repository?: string; thread: ThreadId } | undefined {
    const path = urlAt(reference)?.pathname.toLowerCase() ?? '';
    const [, repository, digits] =
      this.#short.exec(reference.toLowerCase()) ?? this.#threadPath.exec(path) ?? [];
    if (digits) return { repository, thread: this.#ids.thread(Number(digits)) };
    const [, home, commit] = this.#commitPath.exec(path) ?? [];
    return commit ? { repository: home, thread: this.#ids.commitThread(commit) } : undefined;
  }
}

/** Parsing the name of a host takes quadratic time, and no link to a thread is nearly this long. */
function urlAt(reference: string): URL | null {
  return reference.length > 2000 ? null : URL.parse(reference);
}
