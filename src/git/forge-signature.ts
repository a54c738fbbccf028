import type { CommitDraft, TreeEdit } from '../platforms/forge.ts';
import { SourceError } from '../platforms/source-error.ts';
import { DELETED, editsBetween, type FileEdit, GITLINK } from './edits.ts';
import type { Git } from './git.ts';
import { commitsIn, type StoredCommit } from './repository.ts';

export interface ForgeSigning {
  readonly commit: string;
  /** The remote's tips. What they contain stays as it is. */
  readonly published: readonly string[];
  /** Where the ticket's refs are kept. */
  readonly refs: string;
  readonly sign: (draft: CommitDraft) => Promise<string>;
  /** Brings a commit into the mirror by its id. */
  readonly fetch: (id: string) => Promise<void>;
}

/**
 * Has the forge remake the unpublished commits under its signature, and gives the new tip. A repeat gives the same.
 * It uploads their content, so they must have passed the search for secrets.
 */
export async function signAtForge(git: Git, signing: ForgeSigning): Promise<string> {
  const { commit, published, refs } = signing;
  const range = [commit, '--not', ...published];
  const objects = await git.lines(['rev-list', '--objects', '--no-object-names', ...range]);
  const unsent = new Set(objects);

  const signed = new Map<string, string>();
  for (const { id, ...made } of await commitsIn(git, range)) {
    const local = { ...made, id, parents: made.parents.map((parent) => signed.get(parent) ?? parent) };
    const earlier = await git.find(`${refs}/verified/${id}`);
    signed.set(id, earlier ?? (await remake(git, signing, local, unsent)));
  }
  return signed.get(commit) ?? commit;
}

async function remake(
  git: Git,
  { sign, fetch, refs }: ForgeSigning,
  { id, tree, parents, message }: StoredCommit,
  unsent: ReadonlySet<string>,
): Promise<string> {
  const baseTree = parents[0] && (await git.run(['rev-parse', `${parents[0]}^{tree}`]));
  const changed = await editsBetween(git, baseTree ?? (await git.run(['mktree'])), tree);
  const edits = changed.map((edit) => toTreeEdit(git, edit, unsent));
  const made = await sign({ message, parents, baseTree, edits });
  await fetch(made);
  // The limits and the check judged the local commit, so only its exact copy may stand in for it.
  const [madeTree, ...madeParents] = await git.lines(['rev-parse', `${made}^{tree}`, `${made}^@`]);
  if (madeTree !== tree || madeParents.join() !== parents.join()) {
    const problem = `The forge's signed copy of ${id} differs from it, as happens with a file name that is not UTF-8.`;
    throw new SourceError(`${problem} Nothing was pushed.`, { kind: 'gone' });
  }
  await git.run(['update-ref', `${refs}/verified/${id}`, made]);
  return made;
}

function toTreeEdit(
  git: Git,
  { path, oldMode, mode, blob: id }: FileEdit,
  unsent: ReadonlySet<string>,
): TreeEdit {
  if (mode === DELETED) return { path, mode: oldMode, id: null };
  const isNew = mode !== GITLINK && unsent.has(id);
  return { path, mode, id, ...(isNew && { content: () => readBlob(git, id) }) };
}

async function readBlob(git: Git, id: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await git.run(['cat-file', 'blob', id], { onOutput: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}
