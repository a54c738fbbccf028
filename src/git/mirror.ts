import { rm } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import type { BranchSpec } from '../domain/change.ts';
import type { Gitlink, LfsFile } from '../domain/linked-content.ts';
import type { Permit } from '../platforms/source.ts';
import { markedGenerated } from './attributes.ts';
import { createBundle } from './bundles.ts';
import { commitsForClone } from './clone-commits.ts';
import { type CloneExtras, tagsWithin } from './clone-refs.ts';
import { DefaultBranchFiles } from './default-branch-files.ts';
import { HandInRefused } from './errors.ts';
import type { Git } from './git.ts';
import type { Inspection } from './inspection.ts';
import { Inspections } from './inspections.ts';
import { LazyRepository } from './lazy-repository.ts';
import { LfsStore } from './lfs-store.ts';
import { type MirrorOptions, type MirrorParts, secretsToScanFor } from './mirror-parts.ts';
import { Origin, type RemoteNames, type Tips } from './origin.ts';
import { pushCommit, type PushResult } from './push.ts';
import type { StoredRepositoryFile } from './repository-file.ts';
import { commitAt, commitId, deleteRefs, knownCommits, openRepository } from './repository.ts';
import { type Seal, trySigning } from './seal.ts';
import { SeenTips } from './seen-tips.ts';
import { Snapshot } from './snapshot.ts';
import type { AddressRules } from './submodule-address.ts';
import { Submodules } from './submodules.ts';
import { type BaseMerge, mergeBase, signedCopy, takeIn, ticketRefs } from './ticket-commits.ts';
import { branchAlone, type Commits, type Sealed, type SubmoduleContent } from './transfer.ts';

export { HandInRefused, type Inspection, type MirrorOptions, type PushResult };

/** Its directory is made, or mended, at its first use. */
export function openMirror(options: MirrorOptions): Mirror {
  return new Mirror(new LazyRepository(options.dir), options);
}

/** Finds an old git or a wrong key at the start, and not at the first delivery. It works in `dir`, and removes that. */
export async function checkGit(dir: string, signing: Seal['signing']): Promise<void> {
  try {
    const committer = { name: 'Steward', email: 'steward@localhost' };
    await trySigning(await openRepository(dir), { committer, signing });
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** Control's own bare repository. Every commit passes through it between the remote and a clone. */
export class Mirror {
  readonly lfs: LfsStore;
  readonly #submodules: Submodules;
  readonly #repository: LazyRepository;
  readonly #git: Git;
  readonly #origin: Origin;
  readonly #seen: SeenTips;
  readonly #parts: MirrorParts;
  readonly #inspections: Inspections;
  readonly #files: DefaultBranchFiles;

  constructor(repository: LazyRepository, options: MirrorOptions) {
    const { git } = repository;
    this.#repository = repository;
    this.#git = git;
    this.#origin = new Origin(git, options.remote);
    this.#seen = new SeenTips(git, this.#origin);
    this.#parts = { git, origin: this.#origin, seen: this.#seen, options };
    this.#inspections = new Inspections(this.#parts);
    this.#files = new DefaultBranchFiles(this.#parts);
    this.lfs = new LfsStore(git, options.remote);
    this.#submodules = new Submodules(git, options.remote);
  }

  /** The branch and base as the remote has them now, less the history of `have`. It starts at `handedIn` unless that was pushed. */
  commits(
    spec: BranchSpec,
    have: readonly string[],
    handedIn?: string,
    extras?: CloneExtras,
  ): Promise<Commits> {
    return commitsForClone(this.#parts, spec, { have, handedIn, extras });
  }

  /** A branch as the remote has it now, or as it stood at `time`. `signal` ends the reads of it. */
  async snapshot(branch: string, signal: AbortSignal, time?: number): Promise<Snapshot> {
    const { base } = await this.#origin.fetch({ base: branch, branch });
    return new Snapshot(this.#git, time === undefined ? base : await commitAt(this.#git, base, time), signal);
  }

  /** A branch as it stood at a time, less the history of `have`. */
  async commitsAt(branch: string, time: number, have: readonly string[]): Promise<Commits> {
    const line = { base: branch, branch };
    const start = await commitAt(this.#git, (await this.#origin.fetch(line)).base, time);
    const bundle = have.includes(start)
      ? undefined
      : await createBundle(this.#git, [start], await knownCommits(this.#git, have));
    return branchAlone(branch, { start, bundle, committer: this.#parts.options.committer });
  }

  /** The remote's branches and tags as they are now. */
  remoteNames(): Promise<RemoteNames> {
    return this.#origin.names();
  }

  /** The default branch's, as of the last fetch. */
  pullTemplate(folders: readonly string[]): Promise<string | undefined> {
    return this.#files.pullTemplate(folders);
  }

  /** Those of the paths that the base marks `linguist-generated`. A change cannot mark its own. */
  async generatedInBase(spec: BranchSpec, paths: readonly string[]): Promise<Set<string>> {
    return markedGenerated(this.#git, (await this.#seen.last(spec)).base, paths);
  }

  /** Steward has pushed `commit` in place of its own `tip`. */
  async noteReplaced(spec: BranchSpec, tip: string, commit: string): Promise<void> {
    await this.#seen.noteReplaced(spec, commitId(tip), commitId(commit));
  }

  /** The last of a chain of nested submodules, from where the base says that it is. */
  async submodule(
    spec: BranchSpec,
    chain: readonly Gitlink[],
    rules: AddressRules,
  ): Promise<SubmoduleContent> {
    return this.#submodules.open((await this.#seen.last(spec)).base, chain, rules);
  }

  /** As `LfsStore.review`. */
  reviewLfs(commit: string, files: readonly LfsFile[]): ReturnType<LfsStore['review']> {
    return this.lfs.review(commit, files, secretsToScanFor(this.#parts));
  }

  /** As of the last fetch. */
  tips(spec: BranchSpec): Promise<Tips> {
    return this.#seen.last(spec);
  }

  /** The default branch's `.steward.yaml`, as of the last fetch. Throws `FaultyRepositoryFile` if that branch is unknown. */
  repositoryFile(): Promise<StoredRepositoryFile | undefined> {
    return this.#files.repositoryFile();
  }

  /** Takes another's word that these commits were on the remote, for the times that the mirror did not see. */
  async notePushed(spec: BranchSpec, commits: readonly string[]): Promise<void> {
    await this.#seen.add(spec, commits);
  }

  /** A commit with its history, less that of `have`. */
  async bundle(commit: string, have: readonly string[] = []): Promise<Readable> {
    const tags = this.#origin.tags.size > 0 ? await tagsWithin(this.#git, [commitId(commit)], []) : [];
    return await createBundle(this.#git, [commitId(commit)], await knownCommits(this.#git, have), tags);
  }

  /** Verifies, seals and keeps a worker's commit. It works while the remote is down. Throws `HandInRefused`. */
  takeIn(
    ticket: string,
    spec: BranchSpec,
    commit: string,
    bundle: Readable | undefined,
    signOff = false,
  ): Promise<Sealed> {
    return takeIn(this.#parts, ticket, spec, { commit, bundle, signOff });
  }

  /** The base had it at the last fetch. It works while the remote is down. */
  async isInBase(spec: BranchSpec, commit: string): Promise<boolean> {
    const base = (await this.#origin.lastSeen(spec))?.base;
    if (base === undefined || base === commit) return base === commit;
    const args = ['merge-base', '--is-ancestor', commitId(commit), base];
    return (await this.#git.attempt(args)).code === 0;
  }

  /**
   * What pushing this commit would publish, by the remote as it is now. `finalHeads` are those of the ticket's earlier
   * pull requests. Throws `Undeliverable`.
   */
  inspect(spec: BranchSpec, commit: string, finalHeads: readonly string[] = []): Promise<Inspection> {
    return this.#inspections.of(spec, commit, finalHeads);
  }

  /** Fast-forward only, unless it `replaces` the tip. It is safe to repeat. Throws on trouble that another try may get past. */
  async push(spec: BranchSpec, commit: string, signal: AbortSignal, replaces?: string): Promise<PushResult> {
    return await pushCommit(this.#parts, spec, commitId(commit), signal, replaces);
  }

  /** The forge's signed copy of a commit, if it is set to sign. This uploads the content, so inspect it first. */
  signAtForge(ticket: string, spec: BranchSpec, commit: string, permit: Permit): Promise<string | undefined> {
    return signedCopy(this.#parts, ticket, spec, commit, permit);
  }

  /** Merges the base, as of the last fetch, into a commit. Gives `contained` if there is nothing to merge. */
  mergeBase(ticket: string, spec: BranchSpec, commit: string): Promise<BaseMerge> {
    return mergeBase(this.#parts, ticket, spec, commit);
  }

  /** What `git apply` needs to bring the fork's pinned head to this commit. */
  async patch(spec: BranchSpec, commit: string): Promise<string> {
    if (!spec.fork) throw new Error(`${spec.branch} is no fork's branch: push it instead.`);
    const range = [commitId(spec.fork.head), commitId(commit)];
    const patch = await this.#git.run(['diff-tree', '--patch', '--binary', '--find-renames', ...range]);
    return patch && `${patch}\n`;
  }

  /** Lets go of what the ticket handed in. */
  async forget(ticket: string): Promise<void> {
    await deleteRefs(this.#git, ticketRefs(ticket));
    await this.#git.run(['gc', '--auto', '--quiet']);
    await Promise.all([this.lfs.removeUnused(), this.#submodules.removeUnused()]);
  }

  /** Lets go of what it keeps for any other branch. `inUse` is asked after it has looked, so a new one is safe. */
  async keepOnly(inUse: () => Promise<readonly BranchSpec[]>): Promise<void> {
    await this.#origin.keepPins(inUse);
    await this.#seen.keepOnly(inUse);
  }

  /** Frees its disk unless it was used since then, and says whether it did. The caller knows that no ticket needs it. */
  evictIfIdle(since: number): Promise<boolean> {
    return this.#repository.removeIfIdle(since, () => {
      this.#origin.reset();
      this.#inspections.clear();
    });
  }

  /** Kills the git calls that are still running. */
  close(): void {
    this.#git.close();
    this.#submodules.close();
  }
}
