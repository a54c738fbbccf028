import { Readable } from 'node:stream';
import type { ConfinedGit } from './confined-git.ts';
import { toGitPattern } from './leftovers.ts';

/** Prints the files whose attributes make git convert their line ends, whatever is stored. */
export const LIST_CONVERTED =
  "git ls-files -z --eol -- ':(attr:text)' ':(attr:!text eol=crlf)' ':(attr:!text eol=lf)'";

const STORED_WITH_CR = /^i\/(?:crlf|mixed) [^\t]*\t(.+)$/s;

/**
 * A file that is stored with CRLF against its attributes looks changed as soon as it is touched, and `git add -A`
 * would rewrite its every line. Under `text=auto` git leaves such a file as it is stored. Says whether it found any.
 */
export async function keepStoredLineEnds(
  git: ConfinedGit,
  listed: string,
  isFresh = false,
): Promise<boolean> {
  const paths = listed.split('\0').flatMap((entry) => STORED_WITH_CR.exec(entry)?.[1] ?? []);
  if (paths.length === 0) return false;
  const purpose = 'keep stored line ends';
  await git.run({
    purpose,
    steps: ['mkdir -p .git/info', 'cat >> .git/info/attributes'],
    input: Readable.from(paths.map((path) => `\n${toGitPattern(path)} text=auto`)),
  });
  // The first checkout has converted those with mixed line ends.
  const again = ['xargs -0 rm -f --', 'git reset --quiet --hard'];
  if (isFresh) await git.run({ purpose, steps: again, input: Readable.from([paths.join('\0')]) });
  return true;
}
