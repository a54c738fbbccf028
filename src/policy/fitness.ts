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
    ...fault(
      conflictMarkers,
      'still has conflict markers. Resolve the conflict. If they are an example, put them in a code fence or label them otherwise.',
    ),
    ...fault(
      gitlinks,
      'is a git repository of its own, so only a gitlink was committed and none of its files. Remove its `.git`, run `git rm --cached` on it, and add it again.',
    ),
    ...fault(
      restored,
      'is back from a commit that a person removed from the branch. Take what they removed out of your commits. Put anything else of that file, or what a person has asked for since, in a new commit, not an amended or picked one.',
    ),
  ];
}
