import ignore from 'ignore';

// Patterns come from a model and file names from anyone, so both are bounded. Within those bounds `ignore`
// never tries a wildcard's matches in every combination, as a glob turned into a plain regular expression does.

const longestPattern = 300;
export const mostAlternatives = 100;
/** Linux opens no longer path. */
export const longestPath = 4096;
/** A pattern is tried on each directory above a file. */
export const deepestPath = 100;

/** `{a,b}`, `@(a|b)` or `(a|b)`, with no other choice inside it. */
const choice = /\{([^{},]*,[^{}]*)\}|@\(([^()]*)\)|\(([^()|]*\|[^()]*)\)/;

export type Matcher = (path: string) => boolean;

export function isOversized(path: string): boolean {
  return path.length > longestPath || path.split('/').length > deepestPath;
}

/** Why a pattern cannot be used, as the end of a sentence about it. */
export function globFault(pattern: string): string | undefined {
  if (pattern.length > longestPattern) return `is longer than ${longestPattern} characters`;
  if (/[?*+!]\(|\{[^{},.]*\.\.[^{},]*\}/.test(pattern)) {
    return 'has a form other than *, **, ?, [abc] and {one,another}';
  }
  return expandAlternatives(pattern) ? undefined : `stands for more than ${mostAlternatives} patterns`;
}

/** The patterns that its choices stand for, or nothing if they are too many. */
export function expandAlternatives(pattern: string): string[] | undefined {
  const plain: string[] = [];
  const open = [pattern];
  for (let next = open.pop(); next !== undefined; next = open.pop()) {
    const found = choice.exec(next);
    if (!found) plain.push(next);
    else {
      const [before, after] = [next.slice(0, found.index), next.slice(found.index + found[0].length)];
      const options = found[1]?.split(',') ?? (found[2] ?? found[3] ?? '').split('|');
      open.push(...options.map((option) => before + option + after));
    }
    if (plain.length + open.length > mostAlternatives) return undefined;
  }
  return plain;
}

/**
 * As in .gitignore, a pattern with no slash before its end guards that name in every directory.
 * Checked out on a file system that ignores case, another spelling of a guarded path is that path.
 */
export function guarding(pattern: string): Matcher {
  // The settings refuse a faulty pattern, so this one is from an older policy. It must not guard less.
  if (globFault(pattern)) return () => true;
  return matcher([pattern], globPlaces, true);
}

/** Such as `secrets/`, but not `/secrets/` or `app/secrets/`. */
export const isDirectoryName = (glob: string): boolean => /^(?!\.\/)[^/]+\/$/.test(glob);

function globPlaces(glob: string): string[] {
  if (isDirectoryName(glob)) return [fromRoot(glob), `**/${glob}`];
  return [glob.includes('/') ? fromRoot(glob) : `**/${glob}`];
}

/** A pattern that grants is always from the root of the repository, and in its own letter case. */
export function granting(pattern: string): Matcher {
  return globFault(pattern) ? () => false : matcher([pattern], onlyFromRoot, false);
}

/** What any pattern covers, but none with a leading `!`. `names` says where one without a slash holds. */
export function grantingAny(patterns: readonly string[], names: 'root' | 'anywhere'): Matcher {
  const place = names === 'root' ? onlyFromRoot : globPlaces;
  const listed = patterns.filter((pattern) => !pattern.startsWith('!'));
  const excepted = patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1));
  const [isListed, isExcepted] = [matcher(listed, place, false), matcher(excepted, place, false)];
  return (path) => isListed(path) && !isExcepted(path);
}

const onlyFromRoot = (glob: string): string[] => [fromRoot(glob)];

/** `docs/**` also covers `docs` itself, which a link or a file could replace. */
function fromRoot(glob: string): string {
  return `/${glob.replace(/^\.?\/+|^\.$|\/+$/g, '').replace(/(?<!\*)\/\*\*$/, '') || '**'}`;
}

/** A pattern that names a directory covers all below it. An accent matches however it is stored. */
function matcher(
  patterns: readonly string[],
  place: (glob: string) => string[],
  ignorecase: boolean,
): Matcher {
  const globs = patterns.flatMap((pattern) => expandAlternatives(pattern.normalize()) ?? []).flatMap(place);
  // Web frameworks have directories such as `[id]`, so brackets also stand for themselves.
  const literal = globs.filter((glob) => glob.includes('[')).map((glob) => glob.replace(/(?<!\\)\[/g, '\\['));
  const rules = ignore({ ignorecase, allowRelativePaths: true }).add([...globs, ...literal]);
  return (path) => rules.ignores(path.normalize());
}
