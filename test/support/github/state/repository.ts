import { changedFiles, EMPTY_TREE, type ChangedFile } from './diff.ts';
import { Git, type Commit } from './git.ts';
import { nextId, sameName, stamp } from './records.ts';
import type { Account, CheckRun, Comment, InlineComment, Label, Permission } from './records.ts';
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

export class Repository {
  readonly id = nextId();
  readonly createdAt = stamp();
  readonly world: World;
  readonly git: Git;
  readonly parent?: Repository;
  readonly formerNames: string[] = [];
  owner: Account;
  name: string;
  defaultBranch = 'main';
  settings = {
    has_issues: true,
    allow_merge_commit: true,
    allow_squash_merge: true,
    allow_rebase_merge: true,
  };
  /** Present names by former ones. */
  readonly renamedBranches = new Map<string, string>();
  pushedAt = stamp();
  branches = new Map<string, string>();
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

  constructor(world: World, owner: Account, name: string, parent?: Repository) {
    this.world = world;
    this.owner = owner;
    this.name = name;
    this.parent = parent;
    this.git = new Git(`${world.directory}/${this.id}.git`);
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

  permissionOf(account: Account | undefined): Permission {
    if (account === this.owner) return 'admin';
    return account && !this.parent ? account.permission : 'read';
  }

  allows(account: Account | undefined, least: Permission) {
    return RANKS.indexOf(this.permissionOf(account)) >= RANKS.indexOf(least);
  }

  resolve(ref: string): string | undefined {
    return this.branches.get(ref) ?? this.git.resolve(ref);
  }

  get isEmpty() {
    return this.branches.size === 0;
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
