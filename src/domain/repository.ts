export const forgeNames = ['github', 'gitea'] as const;
export type ForgeName = (typeof forgeNames)[number];

/**
 * What a repository's ids start with. It is the forge's name alone for a ledger's first and only repository
 * (`github`, with the thread `github:12`), and has the forge's own id for any other (`github:4711`, with `github:4711/12`).
 */
export type RepositoryKey = string;

/** A repository that Steward serves, or once did. */
export interface Repository {
  readonly key: RepositoryKey;
  readonly forge: ForgeName;
  /** The forge's own, which outlasts a renaming and a transfer. */
  readonly id: string;
  /** `owner/name`, in lower case. It is only a label, which can change. */
  readonly name: string;
  /** Those that no other repository has taken since. */
  readonly formerNames: readonly string[];
  /** True unless the forge says that anyone can read it. */
  readonly isPrivate: boolean;
  /**
   * `gone` is whatever the account no longer lists: deleted, out of its reach, or taken out of the settings.
   * `unread` has come back, or its forge was down at the start. It is polled, and all else waits until it has been read.
   */
  readonly state: 'served' | 'unread' | 'archived' | 'gone';
}

export const isPolled = ({ state }: Pick<Repository, 'state'>): boolean =>
  state === 'served' || state === 'unread';

/** The forge whose name this is, or which it has before a colon: a key, an id, or `github:alice`. */
export function forgeOf(text: string): ForgeName | undefined {
  return forgeNames.find((name) => text === name || text.startsWith(`${name}:`));
}

/** `acme/docs` of `github:acme/docs`. */
export const withoutForge = (text: string): string =>
  text.includes(':') && forgeOf(text) ? text.slice(text.indexOf(':') + 1) : text;

/** By key, what to call each where several are shown. A name that two forges have takes its forge before it. */
export function labelRepositories(repositories: readonly Repository[]): Map<RepositoryKey, string> {
  const forges = new Map<string, Set<ForgeName>>();
  for (const { name, forge } of repositories) forges.set(name, (forges.get(name) ?? new Set()).add(forge));
  return new Map(
    repositories.map(({ key, forge, name }) => [
      key,
      forges.get(name)?.size === 1 ? name : `${forge}:${name}`,
    ]),
  );
}

/** The repository of a thread's or a trigger's id. A chat's have none. */
export function repositoryOf(id: string): RepositoryKey | undefined {
  const forge = forgeOf(id);
  return forge && (/^([a-z]+:\d+)\//.exec(id)?.[1] ?? forge);
}

export const idPrefixOf = (key: RepositoryKey): string => (key.includes(':') ? `${key}/` : `${key}:`);

export const isPattern = (written: string): boolean => written.includes('*');

/** Whether a name or a pattern covers `owner/name`. A `*` stands for any characters but the slash. */
export function coversName(pattern: string, name: string): boolean {
  const [wanted, given] = [pattern.split('/'), name.toLowerCase().split('/')];
  return wanted.length === given.length && wanted.every((part, index) => covers(part, given[index] ?? ''));
}

function covers(pattern: string, word: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return word === first;
  if (!word.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    const found = word.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return word.slice(at).endsWith(last);
}

/** A name or a pattern in the settings, with the forge that it belongs to. */
export interface RepositorySelector {
  readonly forge: ForgeName;
  readonly pattern: string;
}

/**
 * The override that a repository takes, of a list that has the narrowest first. One that names it by an earlier name
 * still holds, or a renaming would lift its limits.
 */
export function overrideFor<Override extends RepositorySelector>(
  overrides: readonly Override[],
  { forge, name, formerNames }: Pick<Repository, 'forge' | 'name' | 'formerNames'>,
): Override | undefined {
  const own = overrides.filter((override) => override.forge === forge);
  return (
    own.find(({ pattern }) => pattern === name) ??
    own.find(({ pattern }) => formerNames.includes(pattern)) ??
    own.find(({ pattern }) => coversName(pattern, name))
  );
}
