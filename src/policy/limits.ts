import type { Change, Slips } from '../domain/change.ts';
import { code } from '../domain/markdown.ts';
import { misnamedRepositoryFile, repositoryFileName } from '../domain/repository-file.ts';
import { deepestPath, granting, guarding, isOversized, longestPath, type Matcher } from './globs.ts';
import type { Limits } from './policy.ts';

const pathsNamed = 10;
const repositoryFile = `/${repositoryFileName}`;

/** Every way in which a change is outside today's limits or the mandate's paths, but for its size. Nobody can waive these. */
export function findBreaches(
  change: Change,
  limits: Limits,
  mandatePaths: readonly string[],
  workflowFiles: readonly string[],
): string[] {
  const isProtected = protectedBy(limits, workflowFiles);
  const grants = mandatePaths.map(granting);
  const isGranted: Matcher = (path) => grants.some((grant) => grant(path));
  const breaches = change.commits.flatMap(({ commit, paths, showsSecret }) => {
    const name = `Commit ${commit.slice(0, 7)}`;
    if (showsSecret) return [`${name} holds a secret.`];
    if (paths.some(isOversized)) {
      return [`${name} has a path of more than ${longestPath} characters or ${deepestPath} levels.`];
    }
    const guarded = paths.filter(isProtected);
    const outside = mandatePaths.length > 0 ? paths.filter((path) => !isGranted(path)) : [];
    return [
      ...(guarded.length > 0 ? [`${name} touches protected paths: ${listed(guarded)}.`] : []),
      ...(outside.length > 0 ? [`${name} touches ${listed(outside)}, outside ${listed(mandatePaths)}.`] : []),
    ];
  });
  return breaches.slice(0, pathsNamed);
}

/** The protected patterns, before any exception. The forge's workflow files and `.steward.yaml` need no listing. */
export function guardedPaths({ protectedPaths }: Limits, workflowFiles: readonly string[]): string[] {
  const listed = protectedPaths.filter((pattern) => !pattern.startsWith('!'));
  return [...new Set([...workflowFiles, ...listed, repositoryFile])];
}

/** The exceptions, which the policy writes with a leading `!`. */
export function liftedPaths({ protectedPaths }: Limits): string[] {
  return protectedPaths.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1));
}

/** The last pattern that matches decides. Only an exception that names their directory lifts workflow files. */
function protectedBy({ protectedPaths }: Limits, workflowFiles: readonly string[]): Matcher {
  const ownFiles = [repositoryFile, `/${misnamedRepositoryFile}`];
  const rules = [...workflowFiles, ...protectedPaths, ...ownFiles].map((pattern) => ({
    pattern,
    lifts: pattern.startsWith('!'),
    matches: guarding(pattern.replace(/^!/, '')),
  }));
  const folders = workflowFiles.map((files) => {
    const exception = `!${files.replace(/\*+$/, '')}`.toLowerCase();
    const counted = rules.filter(
      ({ lifts, pattern }) => !lifts || `${pattern.toLowerCase()}/`.startsWith(exception),
    );
    return { holds: guarding(files), rules: counted };
  });
  return (path) =>
    (folders.find(({ holds }) => holds(path))?.rules ?? rules).findLast(({ matches }) => matches(path))
      ?.lifts === false;
}

function listed(paths: readonly string[]): string {
  const more = paths.length - pathsNamed;
  return paths.slice(0, pathsNamed).map(code).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export const changesNothing =
  'Taken together, the new commits change no file. Make the change that was meant, or drop them with `git reset --hard`.';

export const setBack =
  "Your branch ends before the last commit that was pushed, which is still on the pull request. Merge the remote's branch. To take a commit back, add a `git revert` of it.";

/** What nobody can have meant to push, whatever the limits allow. Empty if there is nothing. */
export function describeSlips({ conflictMarkers, gitlinks, restored }: Slips): string[] {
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
