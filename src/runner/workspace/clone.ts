import type { Readable } from 'node:stream';
import { forkBranch } from '../../domain/change.ts';
import type { Commits, Sealed } from '../../git/transfer.ts';
import { carryOver, type CarryOver, type RemoteTips } from './carry-over.ts';
import type { ConfinedGit, Script } from './confined-git.ts';
import { REATTACH_HISTORY } from './history.ts';
import { changedLeftovers, setAsideLeftovers } from './leftovers.ts';
import { SET_UP_LFS } from './lfs-filter.ts';
import { keepStoredLineEnds, LIST_CONVERTED } from './line-ends.ts';

const ORIGIN = 'refs/remotes/origin';
const UNPUBLISHED = 'HEAD --not --remotes=origin --';

const INIT = 'git init --quiet --template=';

// Git wants a path, and /dev/stdin opens for a pipe but not for the socket that Node gives.
const UNBUNDLE = `
  refs=$(cat | git bundle unbundle /dev/stdin)
  case $refs in *refs/tags/*)
    # A tag of the worker's own may be in the way, which must not stop the work.
    printf '%s\\n' "$refs" | sed -n 's,^\\([0-9a-f]*\\) \\(refs/tags/.*\\),update \\2 \\1,p' | git update-ref --stdin || true
  esac`;

/** Makes `origin/*` what the remote has now. */
const TRACK = `
  git for-each-ref --format='delete %(refname)' ${ORIGIN} | grep -vxF "$spared" | git update-ref --no-deref --stdin
  printf '%s\\n' "$updates" | git update-ref --no-deref --stdin
  git config --replace-all user.name "$name"
  git config --replace-all user.email "$email"`;

/** Checks out the branch, which starts at `start` if the clone lacks it. Discards uncommitted work. */
const SWITCH = `
  git show-ref --quiet --verify "$branch" || git update-ref "$branch" "$start"
  git symbolic-ref HEAD "$branch"
  git reset --quiet --hard`;

/** Only when the branch is checked out, clean and simply behind. Anything else is the worker's to merge. */
const FAST_FORWARD = `
  if [ "$(git symbolic-ref --quiet HEAD)" = "$branch" ] && ! git merge-base --is-ancestor "$start" HEAD; then
    uncommitted=$(git status --porcelain -unormal)
    [ -n "$uncommitted" ] || git merge --quiet --ff-only "$start" || true
  fi`;

/** From the middle of a merge or rebase too. Git will not stash a conflict until it is staged. */
const STASH = `
  git rebase --quit 2>/dev/null || true
  git add --all --ignore-errors || true
  git stash push --quiet --message="$label"`;

export type SendCommit = (commit: string, bundle: Readable | undefined) => Promise<Sealed>;

/** A clone with no remote to talk to: commits come and go as bundles. */
export class Clone {
  readonly #git: ConfinedGit;

  constructor(git: ConfinedGit) {
    this.#git = git;
  }

  async create(commits: Commits): Promise<void> {
    const steps = [INIT, ...unbundleSteps(commits), TRACK, SWITCH, SET_UP_LFS, LIST_CONVERTED];
    const listed = await this.#git.run({
      purpose: 'make the clone',
      steps,
      values: scriptVariables(commits),
      input: commits.bundle,
    });
    await keepStoredLineEnds(this.#git, listed, true);
  }

  async createDetached(commit: string, bundle: Readable): Promise<void> {
    const steps = [INIT, UNBUNDLE, 'git checkout --quiet --detach "$commit" --', SET_UP_LFS, LIST_CONVERTED];
    const listed = await this.#git.run({
      purpose: `check out ${commit}`,
      steps,
      values: { commit },
      input: bundle,
    });
    await keepStoredLineEnds(this.#git, listed, true);
  }

  disregardChanges(): Promise<void> {
    return setAsideLeftovers(this.#git);
  }

  changedLeftovers(): Promise<string[]> {
    return changedLeftovers(this.#git);
  }

  /** Clears the locks that a killed git leaves behind, and gives every tip that has come from the remote. */
  async reopen(): Promise<string[]> {
    const steps = [
      REATTACH_HISTORY,
      "find .git -type f -name '*.lock' -delete",
      `git for-each-ref --format='%(objectname)' ${ORIGIN}`,
      'git rev-list --walk-reflogs --remotes=origin 2>/dev/null || true',
    ];
    const tips = await this.#git.run({ purpose: 'reopen the clone', steps });
    return [...new Set(tips.split('\n').filter(Boolean))];
  }

  /** If the work was on another branch until now, what is uncommitted there goes to the stash. */
  async receive(commits: Commits, previousBranch: string): Promise<void> {
    const moving = commits.line.branch === previousBranch ? [] : [STASH, SWITCH];
    const listed = await this.#git.run({
      purpose: "bring in the remote's commits",
      steps: [...unbundleSteps(commits), TRACK, ...moving, FAST_FORWARD, SET_UP_LFS, LIST_CONVERTED],
      values: { ...scriptVariables(commits), label: `Uncommitted work from ${previousBranch}` },
      input: commits.bundle,
    });
    await keepStoredLineEnds(this.#git, listed);
  }

  carryOver(upstream: RemoteTips): Promise<CarryOver | undefined> {
    return carryOver(this.#git, upstream);
  }

  async uncommitted(): Promise<string[]> {
    const paths = await this.#status();
    if (paths.length === 0) return paths;
    // A merge during the turn may have brought in more such files.
    const listed = await this.#git.run({ purpose: 'list line ends', steps: [LIST_CONVERTED] });
    return (await keepStoredLineEnds(this.#git, listed)) ? this.#status() : paths;
  }

  /** No branch, stash or file holds work that was never pushed. */
  async isFullyPushed({ removed }: RemoteTips): Promise<boolean> {
    const steps = [
      'git rev-list --ignore-missing -1 --exclude="refs/tags/*" --all --not --remotes=origin $removed --',
      'git stash list',
    ];
    const values = { removed: removed.join(' ') };
    const unpushed = await this.#git.run({ purpose: 'look for unpushed work', steps, values });
    return unpushed === '' && (await this.uncommitted()).length === 0;
  }

  async handIn(send: SendCommit): Promise<string> {
    const steps = ["git rev-parse --verify 'HEAD^{commit}'", `git rev-list -1 ${UNPUBLISHED}`];
    const [head = '', unpublished] = (await this.#git.run({ purpose: 'find HEAD', steps })).split('\n');
    const bundling = { purpose: 'bundle the new commits', steps: [`git bundle create - ${UNPUBLISHED}`] };
    const sealed = unpublished
      ? await this.#git.stream(bundling, (bundle) => send(head, bundle))
      : await send(head, undefined);
    try {
      if (sealed.commit !== head) await this.#git.run(moveToSealedScript(sealed, head));
    } finally {
      sealed.bundle?.destroy();
    }
    return sealed.commit;
  }

  async #status(): Promise<string[]> {
    const steps = ['git status --porcelain -z --no-renames -unormal'];
    return (await this.#git.run({ purpose: 'list uncommitted changes', steps }))
      .split('\0')
      .filter(Boolean)
      .map((entry) => entry.slice('XY '.length));
  }
}

function unbundleSteps({ bundle }: Commits | Sealed): string[] {
  return bundle ? [UNBUNDLE] : [];
}

function scriptVariables({ line, branches, others, start, committer }: Commits): Record<string, string> {
  const tips = Object.entries({ ...others, ...branches });
  if (line.fork) tips.push([forkBranch(line.fork), line.fork.head]);
  return {
    name: committer.name,
    email: committer.email,
    branch: `refs/heads/${line.branch}`,
    start,
    spared: tips.map(([name]) => `delete ${ORIGIN}/${name}`).join('\n'),
    updates: tips.map(([name, commit]) => `update ${ORIGIN}/${name} ${commit}`).join('\n'),
  };
}

/** Sealing keeps the tree, so the index and the files are right as they are. */
function moveToSealedScript(sealed: Sealed, head: string): Script {
  return {
    purpose: 'move to the sealed commit',
    steps: [...unbundleSteps(sealed), 'git update-ref -m sealed HEAD "$sealed" "$head"'],
    values: { sealed: sealed.commit, head },
    input: sealed.bundle,
  };
}
