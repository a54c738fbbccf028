import type { BranchSpec } from '../domain/change.ts';
import type { Git } from './git.ts';
import type { Origin } from './origin.ts';
import { bringsBack, neverPushed, type SeenTips, type RemoteState } from './seen-tips.ts';

export type PushResult =
  | { readonly kind: 'pushed' }
  | { readonly kind: 'diverged' }
  | { readonly kind: 'rewritten' }
  | { readonly kind: 'rejected'; readonly words: string };

/**
 * Only ever a fast-forward, and only from the tip that it was judged against: a branch that a person has just set back
 * or deleted would take a plain push, and with it what they removed.
 */
export async function pushCommit(
  { git, origin, seen }: { git: Git; origin: Origin; seen: SeenTips },
  spec: BranchSpec,
  commit: string,
  signal: AbortSignal,
): Promise<PushResult> {
  if (spec.fork) return { kind: 'rejected', words: "Steward never pushes a fork's commits." };
  let standing = await seen.lastSeen(spec);
  if (!standing || (await resultWithoutPush(git, commit, standing))) standing = await seen.fetch(spec);
  for (;;) {
    const result = await resultWithoutPush(git, commit, standing);
    if (result) return result;
    const expected: string | undefined = standing.branch;
    const words = await origin.push(spec.branch, commit, expected, signal);
    if (words === undefined) {
      // Each of them, since a clone that lacks the tip must still know its own commits as pushed.
      await seen.add(spec, (await neverPushed(git, commit, standing)).reverse());
      return { kind: 'pushed' };
    }
    // The words differ with the moment at which someone else pushed. The branch itself tells what happened.
    standing = await seen.fetch(spec);
    if (standing.branch === expected) return { kind: 'rejected', words };
  }
}

async function resultWithoutPush(
  git: Git,
  commit: string,
  standing: RemoteState,
): Promise<PushResult | undefined> {
  const { branch } = standing;
  if (branch && (await git.contains(branch, commit))) return { kind: 'pushed' };
  if (await bringsBack(git, commit, standing)) return { kind: 'rewritten' };
  return branch && !(await git.contains(commit, branch)) ? { kind: 'diverged' } : undefined;
}
