import type { Commits } from '../../git/transfer.ts';
import type { ConfinedGit } from './confined-git.ts';

/** What the clone needs to tell work that was never pushed from what a person removed. */
export type RemoteTips = Pick<Commits, 'line' | 'branches' | 'removed'>;

/** What became of a HEAD that contained removed commits. */
export interface CarryOver {
  /** `stashed` is a move that the uncommitted work did not fit. After a `conflict`, HEAD is where it was. */
  readonly outcome: 'moved' | 'stashed' | 'conflict';
  readonly from: string;
  readonly onto: string;
  /** The commits that were never pushed, oldest first and without merges. */
  readonly own: readonly string[];
}

const OWN = 'HEAD --not $published $removed';

/**
 * Does to the remote's tip what the unpushed commits did to whatever they were built on, as one commit. Trees are
 * merged apart from the checkout, so a conflict or a kill leaves everything as it was.
 */
const CARRY_OVER = `
  beyond() { git rev-list --ignore-missing "$@" --; }
  [ "$(beyond --count HEAD --not $published)" != "$(beyond --count ${OWN})" ] || exit 0
  from=$(git rev-parse HEAD)
  own=$(beyond --reverse --topo-order --no-merges ${OWN})
  report() { echo "$1" "$from" $own; exit 0; }
  merged() {
    sum=
    for next in $(git merge-base --independent "$@"); do
      if [ -n "$sum" ]; then
        tree=$(git merge-tree --write-tree --allow-unrelated-histories "$sum" "$next" | head -n 1)
        next=$(git commit-tree -p "$sum" -p "$next" -m merged "$tree")
      fi
      sum=$next
    done
    echo "$sum"
  }

  new=$onto
  if [ -n "$(beyond -1 ${OWN})" ]; then
    built_on=$(beyond --boundary ${OWN} | sed -n 's/^-//p')
    parents=$onto
    for commit in $built_on; do
      if [ -z "$(beyond -1 "$commit" --not $published)" ]; then parents="$parents $commit"; fi
    done
    parents=$(git merge-base --independent $parents)
    for commit in $parents; do
      if git merge-base --is-ancestor "$onto" "$commit"; then first=$commit; fi
    done
    others=$(for commit in $parents; do [ "$commit" = "$first" ] || echo "-p $commit"; done)
    before=$(merged $built_on)
    after=$(merged $parents)
    ours=$(git commit-tree -p "$before" -m ours "$after^{tree}")
    theirs=$(git commit-tree -p "$before" -m theirs 'HEAD^{tree}')
    tree=$(git merge-tree --write-tree "$ours" "$theirs") || report conflict
    new=$first
    if [ -n "$others" ] || [ "$tree" != "$(git rev-parse "$first^{tree}")" ]; then
      set -- \${own:-HEAD}
      export GIT_AUTHOR_DATE="$(git log -1 --format=%aI "$1" --)"
      new=$(git log --no-walk=unsorted --format=%B "$@" -- | git stripspace | git commit-tree -p "$first" $others "$tree")
    fi
  fi

  if git diff-tree --quiet "$from" "$new"; then git update-ref HEAD "$new"; exit 0; fi
  git update-index -q --refresh >/dev/null || true
  if git reset --quiet --keep "$new" 2>/dev/null; then report moved; fi
  git rebase --quit 2>/dev/null || true
  git add --all --ignore-errors || true
  git stash push --quiet --message='Uncommitted work from before the branch was rewritten'
  git reset --quiet --hard "$new"
  report stashed`;

/** Takes the commits that a person removed out of HEAD. Gives nothing if that changes no file. */
export async function carryOver(
  git: ConfinedGit,
  { line, branches, removed }: RemoteTips,
): Promise<CarryOver | undefined> {
  const onto = line.fork?.head ?? branches[line.branch] ?? branches[line.base];
  if (removed.length === 0 || onto === undefined) return undefined;
  // Not all of `origin/*`: what a person removed from this branch may live on in another.
  const published = [...Object.values(branches), ...(line.fork ? [line.fork.head] : [])].join(' ');
  const printed = await git.run({
    purpose: "carry the unpushed work over to the remote's branch",
    steps: [CARRY_OVER],
    values: { onto, published, removed: removed.join(' ') },
  });
  const [outcome, from = '', ...own] = printed.trim().split(' ');
  return outcome === 'moved' || outcome === 'stashed' || outcome === 'conflict'
    ? { outcome, from, onto, own }
    : undefined;
}

/** For the worker, in its prompt or in the answer to its report. */
export function describeCarryOver({ outcome, from, onto, own }: CarryOver): string {
  const cause =
    'Your branch had commits that were pushed once and are no longer on the remote, as after a force-push. They stay away: bring back nothing of them unless a person asks for it, and then as a new commit.';
  if (outcome === 'conflict') {
    const picking = own.length > 0 ? `, then \`git cherry-pick ${own.slice(0, 50).join(' ')}\`` : '';
    return `${cause} Your unpushed work conflicts with the remote's branch as it is now. Run \`git reset --hard ${onto}\`${picking}, and resolve the conflicts without what was removed. Nothing can be delivered until then.`;
  }
  const stashed = outcome === 'stashed' ? ' Your uncommitted work did not fit, and is in the git stash.' : '';
  return `${cause} The host has moved your branch from ${from} onto ${onto}, with only the work that was never pushed.${stashed} Verify the result.`;
}
