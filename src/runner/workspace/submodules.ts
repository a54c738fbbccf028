import { type Gitlink, submoduleLimits } from '../../domain/linked-content.ts';
import type { SubmoduleContent } from '../../git/transfer.ts';
import type { ConfinedGit } from './confined-git.ts';

export type FetchSubmodule = (chain: readonly Gitlink[]) => Promise<SubmoduleContent>;

/** Runs git in the repository at `$1`. The clone's own is `.`. */
const AT =
  'at() { where=$1; shift; git -C "$where" --git-dir=.git --work-tree=. -c core.quotePath=false "$@"; }';

/** A line for each gitlink of `$parent`, and of the base. A commit that the host has brought has a ref. */
const SURVEY = `
  [ -f "$parent/.gitmodules" ] || exit 0
  {
    at "$parent" ls-files --stage | sed -n 's/^160000 \\([0-9a-f]*\\) 0\\t/index \\1 /p'
    [ -z "$base" ] || git -c core.quotePath=false ls-tree -r "$base" | sed -n 's/^160000 commit \\([0-9a-f]*\\)\\t/base \\1 /p'
  } | head -n ${2 * submoduleLimits.count + 1} | while read -r role commit path; do
    state=lacking nests=no
    if [ -e "$parent/$path/.git" ]; then
      if [ "$(at "$parent/$path" rev-parse -q --verify HEAD)" = "$commit" ]; then state=current
      elif at "$parent/$path" show-ref -q --verify "refs/filled/$commit"; then state=held; fi
    fi
    [ ! -f "$parent/$path/.gitmodules" ] || nests=yes
    printf '%s\\n' "$role $state $nests $commit $path"
  done`;

/** It comes without its history. What a build leaves in it is not the worker's work. */
const RECEIVE = `
  mkdir -p "$parent/$path"
  [ -e "$parent/$path/.git" ] || at "$parent/$path" init --quiet --template=
  cat | at "$parent/$path" bundle unbundle /dev/stdin >/dev/null
  echo "$commit" >> "$(at "$parent/$path" rev-parse --absolute-git-dir)/shallow"
  at "$parent" submodule --quiet init -- "$path" 2>/dev/null || true
  at "$parent" config diff.ignoreSubmodules untracked
  at "$parent/$path" update-ref "refs/filled/$commit" "$commit"`;

/** A commit that the worker made there stays checked out, and so do changes that are in the way. */
const CHECK_OUT = `
  head=$(at "$parent/$path" rev-parse -q --verify HEAD) || head=$commit
  if at "$parent/$path" show-ref -q --verify "refs/filled/$head"; then
    at "$parent/$path" checkout --quiet --detach "$commit" -- 2>/dev/null || true
  fi
  [ ! -f "$parent/$path/.gitmodules" ] || echo nests`;

interface SurveyedLink extends Gitlink {
  /** `held` is a commit that is here, and not checked out. */
  readonly state: string;
  readonly nests: boolean;
}

/**
 * Checks out each submodule at its commit, nested ones too. The base's commits come along, for a merge during the turn.
 * Gives the reason for each path that is not filled.
 */
export async function fillSubmodules(
  git: ConfinedGit,
  fetch: FetchSubmodule,
  base = '',
): Promise<Map<string, string>> {
  const unfilled = new Map<string, string>();
  const chains: (readonly Gitlink[])[] = [[]];
  let count = 0;
  for (const chain of chains) {
    const parent = ['.', ...chain.map(({ path }) => path)].join('/');
    const values = { parent, base: chain.length === 0 ? base : '' };
    const survey = await git.run({ purpose: 'list the submodules', steps: [AT, SURVEY], values });
    const ofBase = linksIn(survey, 'base');
    for (const link of linksIn(survey, 'index')) {
      const { path, commit } = link;
      const bring = (wanted: SurveyedLink, steps: readonly string[]): Promise<string | { nests: boolean }> =>
        fillOne(git, parent, wanted, () => fetch([...chain, { path, commit: wanted.commit }]), steps);
      const result =
        ++count > submoduleLimits.count
          ? `a clone gets at most ${submoduleLimits.count} submodules`
          : await bring(link, [CHECK_OUT]);
      if (typeof result === 'string') {
        unfilled.set(`${parent}/${path}`.slice('./'.length), result);
        continue;
      }
      if (result.nests) chains.push([...chain, { path, commit }]);
      const ahead = ofBase.find((other) => other.path === path && other.commit !== commit);
      if (ahead?.state === 'lacking') await bring(ahead, []);
    }
  }
  return unfilled;
}

function linksIn(survey: string, role: 'index' | 'base'): SurveyedLink[] {
  return [...survey.matchAll(/^(\w+) (\w+) (\w+) (\w+) (.+)$/gm)].flatMap(
    ([, of, state = '', nests, commit = '', path = '']) =>
      of === role ? [{ state, nests: nests === 'yes', commit, path }] : [],
  );
}

/** Gives the reason if its commit cannot be had. */
async function fillOne(
  git: ConfinedGit,
  parent: string,
  { state, nests, path, commit }: SurveyedLink,
  fetch: () => Promise<SubmoduleContent>,
  afterwards: readonly string[],
): Promise<string | { nests: boolean }> {
  if (state === 'current') return { nests };
  const { bundle, reason } = state === 'lacking' ? await fetch() : {};
  if (reason !== undefined) return reason;
  const input = bundle?.on('error', () => undefined);
  const steps = [AT, ...(input ? [RECEIVE] : []), ...afterwards];
  const printed = await git
    .run({ purpose: `fill the submodule ${path}`, steps, values: { parent, path, commit }, input })
    .finally(() => input?.destroy());
  return { nests: printed.includes('nests') };
}
