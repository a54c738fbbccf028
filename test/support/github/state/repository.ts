import { changedFiles, EMPTY_TREE, type ChangedFile } from './diff.ts';
import { Git, type Commit, type Files } from './git.ts';
import { nextId, sameName, stamp } from './records.ts';
import type { Account, CheckRun, Comment, Credential, InlineComment, Label, Permission } from './records.ts';
import type { Review, Status, Thread, ThreadEvent, WorkflowRun } from './records.ts';
import type { Ruleset } from './rules.ts';
import type { World } from './world.ts';

const RANKS: Permission[] = ['none', 'read', 'triage', 'write', 'maintain', 'admin'];

export interface Comparison {
  mergeBase?: string;
  /** Oldest first. */
  commits: Commit[];
  files: ChangedFile[];
  /** Undefined on a conflict. */
  mergedTree?: string;
}

export interface RepositoryOptions {
  /** Those of its first commit. Without them it is empty. */
  files?: Files;
  isPrivate?: boolean;
  /** What it is a fork of. */
  parent?: Repository;
}

export class Repository {
  readonly id = nextId();
  readonly createdAt = stamp();
  readonly world: World;
  readonly parent?: Repository;
  /** Permissions that hold here, in place of the accounts' usual ones. */
  readonly collaborators = new Map<Account, Permission>();
  owner: Account;
  name: string;
  defaultBranch = 'main';
  settings = {
    private: false,
    archived: false,
    has_issues: true,
    allow_merge_commit: true,
    allow_squash_merge: true,
    allow_rebase_merge: true,
  };
  /** Present names by former ones. */
  readonly renamedBranches = new Map<string, string>();
  pushedAt = stamp();
  /** When its name or settings last changed. Issues and comments leave it alone. */
  updatedAt = stamp();
  labels: Label[] = [];
  threads: Thread[] = [];
  events: ThreadEvent[] = [];
  comments: Comment[] = [];
  reviews: Review[] = [];
  inlineComments: InlineComment[] = [];
  statuses: Status[] = [];
  checkRuns: CheckRun[] = [];
  workflowRuns: WorkflowRun[] = [];
  rulesets: Ruleset[] = [];
  /** Branches whose protection, which is no ruleset, asks for a linear history. */
  readonly linearBranches = new Set<string>();
  readonly #comparisons = new Map<string, Comparison>();
  readonly #firstFiles?: Files;
  #branches?: Map<string, string>;
  #git?: Git;

  constructor(
    world: World,
    owner: Account,
    name: string,
    { files, isPrivate = false, parent }: RepositoryOptions,
  ) {
    this.world = world;
    this.owner = owner;
    this.name = name;
    this.parent = parent;
    this.settings.private = isPrivate;
    this.#firstFiles = files;
  }

  /** Made at its first use, so that an idle repository costs no process and no directory. */
  get git(): Git {
    if (this.#git) return this.#git;
    this.#git = new Git(`${this.world.directory}/${this.id}.git`);
    const by = { login: 'owner', message: 'Start the docs' };
    this.#branches = new Map(this.#firstFiles && [['main', this.#git.commit('main', this.#firstFiles, by)]]);
    return this.#git;
  }

  /** As they were when a push was last noticed. */
  get branches(): Map<string, string> {
    return (this.git && this.#branches) ?? new Map();
  }

  set branches(branches) {
    this.#branches = branches;
  }

  /** Takes over another's branches, with their commits. */
  copyBranches(from: Repository) {
    this.git.run(['fetch', '--quiet', from.git.directory, '+refs/heads/*:refs/heads/*']);
    this.branches = this.git.branches();
  }

  get fullName() {
    return `${this.owner.login}/${this.name}`;
  }

  get apiUrl() {
    return `${this.world.url}/repos/${encodeURI(this.fullName)}`;
  }

  get webUrl() {
    return `${this.world.url}/${encodeURI(this.fullName)}`;
  }

  /** What the account was given, which leaves out everyone's right to read what is public. */
  roleOf(account: Account | undefined): Permission {
    if (!account) return 'none';
    if (account === this.owner) return 'admin';
    return this.collaborators.get(account) ?? (this.parent ? 'none' : account.permission);
  }

  permissionOf(account: Account | undefined): Permission {
    const role = this.roleOf(account);
    return role === 'none' && !this.settings.private ? 'read' : role;
  }

  isVisibleTo({ viewer, covers }: Credential) {
    return !this.settings.private || (this.allows(viewer, 'read') && covers?.(this) !== false);
  }

  allows(account: Account | undefined, least: Permission) {
    return RANKS.indexOf(this.permissionOf(account)) >= RANKS.indexOf(least);
  }

  resolve(ref: string): string | undefined {
    return this.branches.get(ref) ?? this.git.resolve(ref);
  }

  get isEmpty() {
    return this.#branches ? this.#branches.size === 0 : !this.#firstFiles;
  }

  setDefaultBranch(branch: string) {
    this.defaultBranch = branch;
    this.git.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  }

  /** Using a label creates it. */
  label(name: string): Label {
    const label = this.labels.find((known) => sameName(known.name, name)) ?? { id: nextId(), name };
    if (!this.labels.includes(label)) this.labels.push(label);
    return label;
  }

  /** What the commit `head` adds to the commit `base`. */
  compare(base: string, head: string): Comparison {
    const range = `${base}..${head}`;
    const known = this.#comparisons.get(range);
    if (known) return known;
    const mergeBase = this.git.mergeBase(base, head);
    const comparison = {
      mergeBase,
      commits: this.git.log(range).reverse(),
      files: changedFiles(this.git, mergeBase ?? EMPTY_TREE, head),
      mergedTree: this.git.mergedTree(base, head),
    };
    this.#comparisons.set(range, comparison);
    return comparison;
  }
}
