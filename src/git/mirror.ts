import { rm } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import type { BranchSpec } from '../domain/change.ts';
import type { Gitlink, LfsFile } from '../domain/linked-content.ts';
import type { CommitSigner, Remote, RemoteUse } from '../platforms/forge.ts';
import type { Permit } from '../platforms/source.ts';
import { pathsWithAttribute } from './attributes.ts';
import { createBundle, receiveBundle } from './bundles.ts';
import { type CloneExtras, newestTags, otherBranches, tagsWithin } from './clone-refs.ts';
import { mergeBaseline } from './edits.ts';
import { HandInRefused, Undeliverable } from './errors.ts';
import { signAtForge } from './forge-signature.ts';
import type { Git } from './git.ts';
import { inspect, type Inspection, type InspectionInput } from './inspection.ts';
import { LazyRepository } from './lazy-repository.ts';
import { LfsStore } from './lfs-store.ts';
import { Origin, published, type RemoteNames, type Tips } from './origin.ts';
import { readPullTemplate } from './pull-template.ts';
import { pushCommit, type PushResult } from './push.ts';
import { readRepositoryFile, type StoredRepositoryFile } from './repository-file.ts';
import { commitId, deleteRefs, knownCommits, openRepository } from './repository.ts';
import { type Seal, sealCommits, sealMerge, trySigning } from './seal.ts';
import { neverPushed, type RemoteState, SeenTips } from './seen-tips.ts';
import { Snapshot } from './snapshot.ts';
import type { AddressRules } from './submodule-address.ts';
import { Submodules } from './submodules.ts';
import type { Commits, Sealed, SubmoduleContent } from './transfer.ts';

export { HandInRefused, type Inspection, type PushResult };

const MAX_BUNDLE_BYTES = 100 * 2 ** 20;
/** They travel to a runner in an HTTP header. */
const MAX_REMOVED_SENT = 200;

export interface MirrorOptions extends Seal {
  readonly dir: string;
  readonly remote: (use: RemoteUse) => Promise<Remote>;
  /** Values that no commit may show. The remote's current token always counts as one. */
  readonly secrets: readonly string[];
  /** Set if the forge is to remake and sign the commits before they are pushed. */
  readonly signCommit?: CommitSigner;
  /** The most that one hand-in may take. 100 MiB by default. */
  readonly maxBundleBytes?: number;
}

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
  readonly #options: MirrorOptions;
  /** A delivery is inspected before its check and again before its push, mostly with nothing changed. */
  readonly #inspections = new LRUCache<string, Inspection>({ max: 32 });
  #template: { readonly commit: string; readonly text: string | undefined } | undefined;
  #file: { readonly commit: string; readonly stored: StoredRepositoryFile | undefined } | undefined;

  constructor(repository: LazyRepository, options: MirrorOptions) {
    const { git } = repository;
    this.#repository = repository;
    this.#git = git;
    this.#origin = new Origin(git, options.remote);
    this.#seen = new SeenTips(git, this.#origin);
    this.#options = options;
    this.lfs = new LfsStore(git, options.remote);
    this.#submodules = new Submodules(git, options.remote);
  }

  /** The branch and base as the remote has them now, less the history of `have`. It starts at `handedIn` unless that was pushed. */
  async commits(
    spec: BranchSpec,
    have: readonly string[],
    handedIn?: string,
    extras?: CloneExtras,
  ): Promise<Commits> {
    // What a new clone has is from its seed, and says nothing of this branch.
    const tips = await this.#seen.fetch(spec, extras?.isNew ? [] : have);
    const others = extras ? otherBranches(this.#origin, spec, extras) : {};
    await this.#seen.noteOthers(spec, Object.values(others));
    await this.#seen.noteTold(spec, tips.removed);
    const start = (await this.#unpushed(handedIn, tips)) ?? tips.fork ?? tips.branch ?? tips.base;
    return {
      line: spec,
      branches: { [spec.base]: tips.base, ...(tips.branch && { [spec.branch]: tips.branch }) },
      others,
      defaultBranch: this.#origin.defaultBranch ?? '',
      start,
      removed: tips.removed.slice(0, MAX_REMOVED_SENT),
      committer: this.#options.committer,
      bundle: await this.#lacking(
        [...new Set([...published(tips), start, ...Object.values(others)])],
        have,
        extras,
      ),
    };
  }

  /** A branch as the remote has it now. `signal` ends the reads of it. */
  async snapshot(branch: string, signal: AbortSignal): Promise<Snapshot> {
    const { base } = await this.#origin.fetch({ base: branch, branch });
    return new Snapshot(this.#git, base, signal);
  }

  /** The remote's branches and tags as they are now. */
  remoteNames(): Promise<RemoteNames> {
    return this.#origin.names();
  }

  /** The default branch's, as of the last fetch. */
  async pullTemplate(folders: readonly string[]): Promise<string | undefined> {
    const commit = this.#origin.branches.get(this.#origin.defaultBranch ?? '');
    if (commit === undefined) return undefined;
    if (this.#template?.commit !== commit)
      this.#template = { commit, text: await readPullTemplate(this.#git, commit, folders) };
    return this.#template.text;
  }

  /** Those of the paths that the base marks `linguist-generated`. A change cannot mark its own. */
  async generatedInBase(spec: BranchSpec, paths: readonly string[]): Promise<Set<string>> {
    const { base } = await this.#lastSeen(spec);
    const marked = await pathsWithAttribute(this.#git, base, 'linguist-generated', paths);
    return new Set([...marked].flatMap(([path, value]) => (value === 'false' ? [] : [path])));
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
    return this.#submodules.open((await this.#lastSeen(spec)).base, chain, rules);
  }

  /** As `LfsStore.review`. A file that only looks like a pointer, as in a test of an LFS tool, lacks nothing. */
  async reviewLfs(commit: string, files: readonly LfsFile[]): ReturnType<LfsStore['review']> {
    const { breaches, lacking } = await this.lfs.review(files, this.#secrets);
    if (lacking.length === 0) return { breaches, lacking };
    const paths = lacking.map(({ path }) => path);
    const filters = await pathsWithAttribute(this.#git, commit, 'filter', paths);
    return { breaches, lacking: lacking.filter(({ path }) => filters.get(path) === 'lfs') };
  }

  /** The default branch's `.steward.yaml`, as of the last fetch. */
  async repositoryFile(): Promise<StoredRepositoryFile | undefined> {
    const commit = await this.#origin.defaultTip();
    if (commit === undefined) return undefined;
    if (this.#file?.commit === commit) return this.#file.stored;
    const stored = await readRepositoryFile(this.#git, commit);
    this.#file = { commit, stored };
    return stored;
  }

  /** Takes another's word that these commits were on the remote, for the times that the mirror did not see. */
  async notePushed(spec: BranchSpec, commits: readonly string[]): Promise<void> {
    await this.#seen.add(spec, commits);
  }

  /** A commit with its history, less that of `have`. */
  async bundle(commit: string, have: readonly string[] = []): Promise<Readable> {
    const tags = this.#origin.tags.size > 0 ? await tagsWithin(this.#git, [commitId(commit)], []) : [];
    return await createBundle(this.#git, [commitId(commit)], await this.#known(have), tags);
  }

  /** Verifies, seals and keeps a worker's commit. It works while the remote is down. Throws `HandInRefused`. */
  async takeIn(
    ticket: string,
    spec: BranchSpec,
    commit: string,
    bundle: Readable | undefined,
    signOff = false,
  ): Promise<Sealed> {
    const refs = ticketRefs(ticket);
    const tips = await this.#lastSeen(spec);
    if (bundle) await receiveBundle(this.#git, bundle, this.#options.maxBundleBytes ?? MAX_BUNDLE_BYTES);
    if ((await this.#known([commit])).length === 0) {
      throw new HandInRefused('HEAD is not among the commits that were handed in. Report again.');
    }
    // What was pushed once stays its author's, also when a person has removed it since.
    const pushed = [...published(tips), ...(await this.#known(await this.#seen.of(spec)))];
    const sealed = await sealCommits(
      this.#git,
      { ...this.#options, signOff },
      { commit, published: pushed, refs },
    );
    await this.#git.run(['update-ref', `${refs}/commits/${sealed}`, sealed]);
    return {
      commit: sealed,
      bundle: sealed === commit ? undefined : await createBundle(this.#git, [sealed], [commit]),
    };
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
  async inspect(spec: BranchSpec, commit: string, finalHeads: readonly string[] = []): Promise<Inspection> {
    const tips = await this.#seen.fetch(spec);
    const secrets = this.#secrets;
    const past = {
      finalHeads: await this.#fetched(finalHeads),
      toldAt: await this.#seen.toldAt(spec, tips.removed),
    };
    const { committer, signCommit } = this.#options;
    const given = {
      line: spec,
      past,
      secrets,
      email: committer.email,
      isSignedByForge: signCommit !== undefined,
    };
    const key = JSON.stringify([tips, commit, given]);
    const inspection = this.#inspections.get(key) ?? (await this.#inspect(tips, commitId(commit), given));
    this.#inspections.set(key, inspection);
    return inspection;
  }

  /** Fast-forward only, unless it `replaces` the tip. It is safe to repeat. Throws on trouble that another try may get past. */
  async push(spec: BranchSpec, commit: string, signal: AbortSignal, replaces?: string): Promise<PushResult> {
    const parts = { git: this.#git, origin: this.#origin, seen: this.#seen };
    return await pushCommit(parts, spec, commitId(commit), signal, replaces);
  }

  /** The forge's signed copy of a commit, if it is set to sign. This uploads the content, so inspect it first. */
  async signAtForge(
    ticket: string,
    spec: BranchSpec,
    commit: string,
    permit: Permit,
  ): Promise<string | undefined> {
    const { signCommit } = this.#options;
    if (!signCommit) return undefined;
    const tips = await this.#lastSeen(spec);
    return await signAtForge(this.#git, {
      commit: commitId(commit),
      published: published(tips),
      refs: ticketRefs(ticket),
      sign: (draft) => signCommit(draft, permit),
      fetch: (id) => this.#origin.fetchCommit(id),
    });
  }

  /** Merges the base, as of the last fetch, into a commit. Gives `contained` if there is nothing to merge. */
  async mergeBase(
    ticket: string,
    spec: BranchSpec,
    commit: string,
  ): Promise<{ readonly commit: string } | 'contained' | 'conflict'> {
    const { base } = await this.#lastSeen(spec);
    if (await this.#git.contains(commitId(commit), base)) return 'contained';
    const { tree, conflicts } = await mergeBaseline(this.#git, [commit, base]);
    if (conflicts.length > 0) return 'conflict';
    const message = `Merge ${spec.base} into ${spec.branch}\n`;
    const merge = await sealMerge(this.#git, this.#options, { tree, parents: [commit, base], message });
    await this.#git.run(['update-ref', `${ticketRefs(ticket)}/commits/${merge}`, merge]);
    return { commit: merge };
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

  get #secrets(): string[] {
    return [...this.#options.secrets, this.#origin.token].filter(Boolean);
  }

  async #inspect(tips: RemoteState, commit: string, given: InspectionInput): Promise<Inspection> {
    if ((await this.#known([commit])).length === 0)
      throw new Undeliverable('commit', `The mirror lacks ${commit}.`);
    return inspect(this.#git, tips, commit, given);
  }

  /** A branch may be deleted before the mirror saw its last commit. One that cannot be had vouches for nothing. */
  async #fetched(commits: readonly string[]): Promise<string[]> {
    const known = await this.#known(commits);
    const lacking = commits.filter((commit) => !known.includes(commit));
    for (const commit of lacking) await this.#origin.fetchCommit(commit).catch(() => undefined);
    return lacking.length > 0 ? this.#known(commits) : known;
  }

  async #lastSeen(spec: BranchSpec): Promise<Tips> {
    return (await this.#origin.lastSeen(spec)) ?? (await this.#seen.fetch(spec));
  }

  async #unpushed(commit: string | undefined, remote: RemoteState): Promise<string | undefined> {
    const [kept] = await this.#known(commit ? [commit] : []);
    return kept && (await neverPushed(this.#git, kept, remote)).length > 0 ? kept : undefined;
  }

  async #lacking(
    tips: readonly string[],
    have: readonly string[],
    extras?: CloneExtras,
  ): Promise<Readable | undefined> {
    const all = extras ? newestTags(this.#origin) : [];
    const owesAllTags = extras?.isNew === true && all.length > 0;
    if (!owesAllTags && tips.every((tip) => have.includes(tip))) return undefined;
    const known = await this.#known(have);
    const tags = owesAllTags || all.length === 0 ? all : await tagsWithin(this.#git, tips, known);
    return createBundle(this.#git, tips, known, tags);
  }

  #known(ids: readonly string[]): Promise<string[]> {
    return knownCommits(this.#git, ids);
  }
}

function ticketRefs(ticket: string): string {
  if (!/^[\w-]+$/.test(ticket)) throw new Error(`${JSON.stringify(ticket)} is not a ticket id.`);
  return `refs/tickets/${ticket}`;
}
