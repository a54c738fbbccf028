import picomatch from 'picomatch';
import type { Change } from '../domain/change.ts';
import { code } from '../domain/markdown.ts';
import type { Limits } from './policy.ts';

const pathsNamed = 10;

/** Every way in which a change is outside today's limits or the mandate's paths. Empty if it may be pushed. */
export function breachesOf(change: Change, limits: Limits, mandatePaths: readonly string[]): string[] {
  // Checked out on a file system that ignores case, another spelling of a protected path is that path.
  const isProtected = matcher(limits.protectedPaths, true);
  const isGranted = matcher(mandatePaths, false);
  const breaches = change.commits.flatMap(({ commit, paths, showsSecret }) => {
    const name = `Commit ${commit.slice(0, 7)}`;
    if (showsSecret) return [`${name} holds a secret.`];
    const guarded = paths.filter(isProtected);
    const outside = mandatePaths.length > 0 ? paths.filter((path) => !isGranted(path)) : [];
    return [
      ...(guarded.length > 0 ? [`${name} touches protected paths: ${listed(guarded)}.`] : []),
      ...(outside.length > 0 ? [`${name} touches ${listed(outside)}, outside ${listed(mandatePaths)}.`] : []),
    ];
  });
  return [
    ...breaches.slice(0, pathsNamed),
    ...(change.files > limits.maxFiles
      ? [`It changes ${change.files} files; the limit is ${limits.maxFiles}.`]
      : []),
    ...(change.lines > limits.maxLines
      ? [`It changes ${change.lines} lines; the limit is ${limits.maxLines}.`]
      : []),
  ];
}

/**
 * A pattern is from the root of the repository, and one that names a directory covers all below it.
 * An accent matches whether it is stored as part of its letter or apart.
 */
function matcher(patterns: readonly string[], nocase: boolean): (path: string) => boolean {
  const rooted = patterns.map(
    (pattern) => withLiteralParentheses(pattern.normalize().replace(/^\.?\/+|\/+$/g, '')) || '**',
  );
  const matches = picomatch([...rooted, ...rooted.map((pattern) => `${pattern}/**`)], { dot: true, nocase });
  // A glob's wildcards do not cross a line break, which a file's name may hold.
  return (path) => matches(path.normalize().replace(/[\n\r\u2028\u2029]/g, '_'));
}

/** picomatch reads `app/(admin)` as a regular expression's group. Extended globs such as `@(a|b)` stay. */
function withLiteralParentheses(pattern: string): string {
  return pattern.replace(/(?<![\\?*+@!])\(([^()|]*)\)/g, '\\($1\\)');
}

function listed(paths: readonly string[]): string {
  const more = paths.length - pathsNamed;
  return paths.slice(0, pathsNamed).map(code).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
