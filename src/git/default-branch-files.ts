import { FaultyRepositoryFile, repositoryFileName } from '../domain/repository-file.ts';
import type { MirrorParts } from './mirror-parts.ts';
import { readPullTemplate } from './pull-template.ts';
import { readRepositoryFile, type StoredRepositoryFile } from './repository-file.ts';

/** Reads each of them once for each commit of the default branch. */
export class DefaultBranchFiles {
  readonly #parts: MirrorParts;
  #template: { readonly commit: string; readonly text: string | undefined } | undefined;
  #file: { readonly commit: string; readonly stored: StoredRepositoryFile | undefined } | undefined;

  constructor(parts: MirrorParts) {
    this.#parts = parts;
  }

  async pullTemplate(folders: readonly string[]): Promise<string | undefined> {
    const { git, origin } = this.#parts;
    const commit = origin.branches.get(origin.defaultBranch ?? '');
    if (commit === undefined) return undefined;
    if (this.#template?.commit !== commit)
      this.#template = { commit, text: await readPullTemplate(git, commit, folders) };
    return this.#template.text;
  }

  async repositoryFile(): Promise<StoredRepositoryFile | undefined> {
    const { git, origin } = this.#parts;
    const commit = await origin.defaultTip();
    // Taken for absent, its check and limits would lapse.
    if (commit === undefined)
      throw new FaultyRepositoryFile(
        `${repositoryFileName} cannot be looked for, since the default branch was not found. Set one in the repository's settings.`,
      );
    if (this.#file?.commit === commit) return this.#file.stored;
    const stored = await readRepositoryFile(git, commit);
    this.#file = { commit, stored };
    return stored;
  }
}
