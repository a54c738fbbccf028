import type { Readable } from 'node:stream';
import {
  inMegabytes,
  type LfsFile,
  lfsLimits,
  type LfsPointer,
  lfsSizeFault,
} from '../../domain/linked-content.ts';
import type { ConfinedGit, Script } from './confined-git.ts';
import { LFS_OBJECTS, LFS_PATHS, LOCATE } from './lfs-filter.ts';

export type FetchLfs = (pointers: readonly LfsPointer[]) => Promise<Readable>;
export type SendLfs = (pointer: LfsPointer, content: Readable) => Promise<void>;

const STALE = '.git/lfs/unfilled';
const GREP = "git grep -z -a --no-color -H -E -e '^(oid sha256:[0-9a-f]{64}|size [0-9]{1,15})$'";
const POINTER_LINE = /\0(oid sha256:\w+|size \d+)\n/;
const NEXT_PART = '\0\0\0';

/** Prints the index's pointers, the base's, the objects that are here, and the files that are still pointers. */
const SURVEY = `
  ${GREP} --cached -- ${LFS_PATHS} || [ $? = 1 ]
  printf '\\0\\0\\0'
  [ -z "$base" ] || ${GREP} "$base" -- ${LFS_PATHS} || [ $? = 1 ]
  printf '\\0\\0\\0'
  find ${LFS_OBJECTS} -type f
  printf '\\0\\0\\0'
  git ls-files -z -- ${LFS_PATHS} |
    xargs -0r sh -c 'for f; do printf "./%s\\000" "$f"; done' sh |
    xargs -0r sh -c 'find "$@" -maxdepth 0 -type f -size -3 -print0 2>/dev/null || true' sh |
    xargs -0r grep -lZ '^oid sha256:' > ${STALE} || true
  cat ${STALE}`;

/** Git writes a file anew only if it looks changed. None is removed first, so a kill loses nothing. */
const RECEIVE = `
  d=.git
  ${LOCATE}
  while read -r kind oid size; do
    if [ "$kind" = missing ]; then printf '%s %s\\n' "$oid" "$size"; continue; fi
    locate "$oid"
    mkdir -p "\${object%/*}"
    head -c "$size" > .git/lfs/arriving
    [ "$(wc -c < .git/lfs/arriving)" = "$size" ]
    mv .git/lfs/arriving "$object"
  done
  xargs -0r touch -t 200001010000 < ${STALE}
  git checkout-index --force --index -z --stdin < ${STALE} 2>/dev/null || true`;

const LIST_NEW = `
  d=.git
  ${LOCATE}
  git rev-list --objects --no-object-names --filter=blob:limit=1024 HEAD --not --remotes=origin -- |
    git cat-file --batch | grep -aoE '^oid sha256:[0-9a-f]{64}$' | sort -u | while IFS=: read -r _ oid; do
      locate "$oid"
      [ ! -f "$object" ] || echo "$oid" "$(wc -c < "$object")"
    done`;

/**
 * Puts content in place of pointers. The base's objects come too, for a merge during the turn. Gives the reason for
 * each path that stays a pointer.
 */
export async function fillLfs(git: ConfinedGit, fetch: FetchLfs, base = ''): Promise<Map<string, string>> {
  const survey = await git.run({ purpose: 'list the LFS files', steps: [SURVEY], values: { base } });
  const [ofIndex = '', ofBase = '', stored = '', stale = ''] = survey.split(NEXT_PART);
  const files = pointersIn(ofIndex);
  const here = new Set(stored.match(/[0-9a-f]{64}/g));
  const { wanted, reasons } = withinLimits([...files, ...pointersIn(ofBase)], here);
  if (wanted.length > 0 || stale !== '') {
    const input = await fetch(wanted);
    const missing = await git
      .run({ purpose: 'fill the LFS files', steps: [RECEIVE], input: input.on('error', () => undefined) })
      .finally(() => input.destroy());
    for (const [, oid = '', reason = ''] of missing.matchAll(/^(\w{64}) (.*)$/gm)) reasons.set(oid, reason);
  }
  return new Map(
    files.flatMap(({ oid, path }) => (reasons.has(oid) ? [[path, reasons.get(oid) ?? '']] : [])),
  );
}

/** Sends the objects of the commits that were never pushed. Control refuses a pointer whose object it cannot find. */
export async function handInLfs(git: ConfinedGit, send: SendLfs): Promise<void> {
  const listed = await git.run({ purpose: 'list the new LFS files', steps: [LIST_NEW] });
  const pointers = [...listed.matchAll(/^(\w{64}) (\d+)$/gm)].map(([, oid = '', size]) => ({
    oid,
    size: Number(size),
  }));
  const fault = lfsSizeFault(pointers);
  if (fault) throw new Error(`${fault} Take it out of your commits' history, or report blocked.`);
  for (const pointer of pointers)
    await git.stream(readLfsObject(pointer), (content) => send(pointer, content));
}

export function readLfsObject({ oid }: LfsPointer): Script {
  return {
    purpose: 'read an LFS file',
    steps: ['d=.git', LOCATE, 'locate "$oid"', 'cat "$object"'],
    values: { oid },
  };
}

function pointersIn(matches: string): LfsFile[] {
  const parts = matches.split(POINTER_LINE);
  return parts.flatMap((line, index) => {
    const [path = '', , samePath, next = ''] = parts.slice(index - 1, index + 3);
    const isPointer =
      index % 2 === 1 && line.startsWith('oid') && samePath === path && next.startsWith('size');
    return isPointer
      ? [{ path, oid: line.slice('oid sha256:'.length), size: Number(next.slice('size '.length)) }]
      : [];
  });
}

function withinLimits(
  pointers: readonly LfsPointer[],
  here: ReadonlySet<string>,
): { wanted: LfsPointer[]; reasons: Map<string, string> } {
  const { fileBytes, cloneBytes, cloneFiles } = lfsLimits;
  const wanted: LfsPointer[] = [];
  const reasons = new Map<string, string>();
  let [count, total] = [0, 0];
  for (const [oid, size] of new Map(pointers.map(({ oid, size }) => [oid, size]))) {
    const isOver = size > fileBytes || count === cloneFiles || total + size > cloneBytes;
    if (!isOver) [count, total] = [count + 1, total + size];
    if (here.has(oid)) continue;
    if (!isOver) wanted.push({ oid, size });
    else if (size > fileBytes) reasons.set(oid, `it is larger than ${inMegabytes(fileBytes)}`);
    else reasons.set(oid, `a clone gets at most ${cloneFiles} LFS files and ${inMegabytes(cloneBytes)}`);
  }
  return { wanted, reasons };
}
