import type { BranchSpec } from '../domain/change.ts';
import type { Git } from './git.ts';
import type { Origin } from './origin.ts';
import { bringsBack, neverPushed, type RemoteState, type SeenTips } from './seen-tips.ts';

export type PushResult =
  | { readonly kind: 'pushed' }
  | { readonly kind: 'diverged' }
  | { readonly kind: 'rewritten' }
  | { readonly kind: 'rejected'; readonly words: string };

/**
 * A fast-forward, unless it `replaces` the very tip that is there. Either goes only from the tip that it was judged
 * against: a branch that a person has just set back or deleted would take a plain push, and with it what they removed.
 */
export async function pushCommit(
  { git, origin, seen }: { git: Git; origin: Origin; seen: SeenTips },
  spec: BranchSpec,
  commit: string,
  signal: AbortSignal,
  replaces?: string,
): Promise<PushResult> {
  if (spec.fork) return { kind: 'rejected', words: "Steward never pushes a fork's commits." };
  let remote = await seen.lastSeen(spec);
  if (!remote || (await resultWithoutPush(git, commit, remote, replaces))) remote = await seen.fetch(spec);
  for (;;) {
    const result = await resultWithoutPush(git, commit, remote, replaces);
    if (result) return result;
    const expected: string | undefined = remote.branch;
    const words = await origin.push(spec.branch, commit, expected, signal);
    if (words === undefined) {
      // Each of them, since a clone that lacks the tip must still know its own commits as pushed.
      await seen.add(spec, (await neverPushed(git, commit, remote)).reverse());
      return { kind: 'pushed' };
    }
    // The words differ with the moment at which someone else pushed. The branch itself tells what happened.
    remote = await seen.fetch(spec);
    if (remote.branch === expected) return { kind: 'rejected', words };
  }
}

async function resultWithoutPush(
  git: Git,
  commit: string,
  remote: RemoteState,
  replaces: string | undefined,
): Promise<PushResult | undefined> {
  const { branch } = remote;
  if (branch && (await git.contains(branch, commit))) return { kind: 'pushed' };
  if (await bringsBack(git, commit, remote)) return { kind: 'rewritten' };
  return branch && branch !== replaces && !(await git.contains(commit, branch))
    ? { kind: 'diverged' }
    : undefined;
}
