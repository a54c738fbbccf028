// Which two commits a ticket's change lies between, by a mirror as it is. Nothing is fetched.
import type { BranchSpec } from '../domain/change.ts';
import { mergeBaseline } from './edits.ts';
import type { Git } from './git.ts';
import { BRANCHES } from './origin.ts';
import { commitId } from './repository.ts';

export interface TicketRange {
  /** What the ticket built on, with all of the base that it has merged in since. */
  readonly from: string;
  /** The base as it was without the change. */
  readonly base: string;
  /** People have committed on top of Steward's commits, and those are in the range too. */
  readonly includesOthers: boolean;
}

/** Of a branch that was merged by fast-forward. */
const mostSearched = 1000;

/** `tip` is Steward's own commit, of a ticket that opened at `since`. Nothing if the mirror lacks it or its base. */
export async function ticketRange(
  git: Git,
  line: BranchSpec,
  tip: string,
  since: number,
): Promise<TicketRange | undefined> {
  const baseNow = await git.find(`${BRANCHES}/${line.base}`);
  if (!baseNow || !(await git.find(commitId(tip)))) return undefined;
  const base = (await git.contains(baseNow, tip)) ? await baseBeforeMerge(git, baseNow, tip, since) : baseNow;
  if (!base) return undefined;
  const fork = line.fork ? await git.find(commitId(line.fork.head)) : undefined;
  const commits = await readLoggedCommits(git, [
    '--topo-order',
    '--reverse',
    tip,
    '--not',
    base,
    ...(fork ? [fork] : []),
  ]);

  const steward = commits.at(-1)?.author;
  const inRange = new Map<string, LoggedCommit>();
  for (const commit of commits)
    if (commit.author === steward || commit.parents.some((id) => inRange.has(id)))
      inRange.set(commit.id, commit);
  const builtOn = [...inRange.values()].flatMap(({ parents }) => parents.filter((id) => !inRange.has(id)));
  if (builtOn.length === 0) return undefined;
  const { tree: from } = await mergeBaseline(git, [...new Set(builtOn)]);
  return { from, base, includesOthers: [...inRange.values()].some(({ author }) => author !== steward) };
}

async function baseBeforeMerge(
  git: Git,
  base: string,
  tip: string,
  since: number,
): Promise<string | undefined> {
  const containing = new Set([tip, ...(await git.lines(['rev-list', '--ancestry-path', `${tip}..${base}`]))]);
  const mainline = await readLoggedCommits(git, ['--first-parent', `${tip}..${base}`]);
  const before = mainline.findLast(({ id }) => containing.has(id))?.parents[0];
  if (before !== undefined && before !== tip) return before;
  // A fast-forward leaves no mark of where the branch began. Its commits are Steward's, and newer than the ticket.
  const line = await readLoggedCommits(git, ['--first-parent', `--max-count=${mostSearched}`, tip]);
  const opened = Math.floor(since / 1000);
  return line.slice(1).find(({ author, committed }) => author !== line[0]?.author || committed < opened)?.id;
}

interface LoggedCommit {
  readonly id: string;
  readonly parents: readonly string[];
  readonly author: string;
  /** In seconds. */
  readonly committed: number;
}

async function readLoggedCommits(git: Git, range: readonly string[]): Promise<LoggedCommit[]> {
  return (await git.lines(['log', '--format=%H%x00%P%x00%ae%x00%ct', ...range])).map((entry) => {
    const [id = '', parents = '', author = '', committed] = entry.split('\0');
    return { id, parents: parents.match(/\w+/g) ?? [], author, committed: Number(committed) };
  });
}
