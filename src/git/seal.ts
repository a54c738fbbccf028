import { createHash } from 'node:crypto';
import { SetupError } from '../domain/setup-error.ts';
import { HandInRefused } from './errors.ts';
import { type Git, operatorVariables } from './git.ts';
import { commitsIn, type StoredCommit } from './repository.ts';

const MAX_COMMITS = 500;
const KEY_STORES = /^(HOME|GNUPGHOME|SSH_AUTH_SOCK)$/;

export interface Seal {
  readonly committer: { readonly name: string; readonly email: string };
  /** `key` is the path of an SSH key, or the id of an OpenPGP one. */
  readonly signing?: { readonly format: 'ssh' | 'openpgp'; readonly key: string };
  /** Disarms mentions and closing keywords. It must leave its own output as it is. */
  readonly defuse?: (message: string) => string;
  readonly signOff?: boolean;
}

/** All that survives of a commit that the worker made. */
type UnsealedCommit = Omit<StoredCommit, 'id'>;

/** Rewrites the unpublished commits as Steward's. The same input gives the same ids, and a sealed commit keeps its own. */
export async function sealCommits(
  git: Git,
  seal: Seal,
  { commit, published, refs }: { commit: string; published: readonly string[]; refs: string },
): Promise<string> {
  const entries = await commitsIn(git, [`--max-count=${MAX_COMMITS + 1}`, commit, '--not', ...published]);
  if (entries.length > MAX_COMMITS) {
    throw new HandInRefused(`There are over ${MAX_COMMITS} new commits. Squash them.`);
  }

  const sealed = new Map<string, string>();
  for (const { id, ...made } of entries) {
    const parents = [...new Set(made.parents.map((parent) => sealed.get(parent) ?? parent))];
    const draft = { ...made, parents, message: sealMessage(seal, made.message) };
    sealed.set(id, await (seal.signing ? signOnce(git, seal, draft, refs) : write(git, seal, draft)));
  }
  return sealed.get(commit) ?? commit;
}

/** A merge that the host makes itself. `tree` may be a commit, whose tree is then taken. */
export function sealMerge(
  git: Git,
  seal: Seal,
  { tree, parents, message }: Pick<UnsealedCommit, 'tree' | 'parents' | 'message'>,
): Promise<string> {
  const now = `@${Math.floor(Date.now() / 1000)} +0000`;
  const draft = { tree: `${tree}^{tree}`, parents, authored: now, committed: now };
  return write(git, seal, { ...draft, message: sealMessage(seal, message) });
}

function sealMessage({ defuse, signOff, committer }: Seal, written: string): string {
  const message = defuse?.(written) ?? written;
  const trailer = `Signed-off-by: ${committer.name} <${committer.email}>`;
  if (!signOff || message.split('\n').includes(trailer)) return message;
  const [, ...paragraphs] = message.trim().split(/\n\s*\n/);
  const endsInTrailers = paragraphs
    .at(-1)
    ?.split('\n')
    .every((line) => /^(?:[\w-]+: |\(cherry picked from )/.test(line));
  return `${message.trimEnd()}${endsInTrailers ? '\n' : '\n\n'}${trailer}\n`;
}

/** Throws a `SetupError` if the key cannot sign. */
export async function trySigning(git: Git, seal: Seal): Promise<void> {
  if (!seal.signing) return;
  const tree = await git.run(['mktree']);
  try {
    await write(git, seal, {
      tree,
      parents: [],
      authored: '@0 +0000',
      committed: '@0 +0000',
      message: 'Trial',
    });
  } catch (error) {
    const advice = 'Give a key that needs no passphrase, or that its agent holds.';
    throw new SetupError(
      'settings',
      `Cannot sign commits with ${seal.signing.key}. ${advice}\n${String(error)}`,
    );
  }
}

/** A signature may differ each time it is made, so the first is remembered by what it covers. */
async function signOnce(git: Git, seal: Seal, draft: UnsealedCommit, refs: string): Promise<string> {
  const covered = JSON.stringify([seal.signing, seal.committer, draft]);
  const ref = `${refs}/signed/${createHash('sha256').update(covered).digest('hex')}`;
  const earlier = await git.find(ref);
  if (earlier) return earlier;
  const signed = await write(git, seal, draft);
  await git.run(['update-ref', ref, signed]);
  return signed;
}

function write(git: Git, { committer, signing }: Seal, draft: UnsealedCommit): Promise<string> {
  const parents = draft.parents.flatMap((parent) => ['-p', parent]);
  return git.run(['commit-tree', ...parents, ...(signing ? [`--gpg-sign=${signing.key}`] : []), draft.tree], {
    input: draft.message,
    settings: signing && { 'gpg.format': signing.format },
    env: {
      ...(signing && operatorVariables(KEY_STORES)),
      GIT_AUTHOR_NAME: committer.name,
      GIT_AUTHOR_EMAIL: committer.email,
      GIT_AUTHOR_DATE: draft.authored,
      GIT_COMMITTER_NAME: committer.name,
      GIT_COMMITTER_EMAIL: committer.email,
      GIT_COMMITTER_DATE: draft.committed,
    },
  });
}
