import type { Slips } from '../domain/change.ts';
import { code } from '../domain/markdown.ts';

const pathsNamed = 10;

export const changesNothing =
  'Taken together, the new commits change no file. Make the change that was meant, or drop them with `git reset --hard`.';

/** What nobody can have meant to push, whatever the limits allow. Empty if there is nothing. */
export function faultsOf({ conflictMarkers, gitlinks, restored }: Slips): string[] {
  const fault = (paths: readonly string[], words: string): string[] =>
    paths.slice(0, pathsNamed).map((path) => `${code(path)} ${words}`);
  return [
    ...fault(conflictMarkers, 'still has conflict markers. Resolve the conflict.'),
    ...fault(
      gitlinks,
      'is a git repository of its own, so only a gitlink was committed and none of its files. Remove its `.git`, run `git rm --cached` on it, and add it again.',
    ),
    ...fault(
      restored,
      'is back as it was in a commit that a person removed from the branch. Take it out of your commits. If a person has asked for it since, add it in a new commit.',
    ),
  ];
}
