// Git's `lfs` filter for a clone. It keeps objects where git-lfs does, needs no such program, and never uses the network.
import { shellWord } from '../../platforms/run-program.ts';

/** Sets `object` to the place of the object `$1` under the git directory `$d`. */
export const LOCATE =
  'locate() { rest=${1#??}; object=$d/lfs/objects/${1%"$rest"}/${rest%"${rest#??}"}/$1; }';

/** Run with `clean` or `smudge`, and the path. What is stored raw against its attributes stays so until it changes. */
const FILTER = `set -e
${LOCATE}
spec='version https://git-lfs.github.com/spec/v1'
t=$(mktemp "$d/lfs-filter.XXXXXX")
trap 'rm -f "$t"' EXIT
cat > "$t"
size=$(wc -c < "$t")
first= oid=
[ "$size" -ge 1024 ] || { read -r first && IFS=: read -r _ oid; } < "$t" || true
if [ "$1" = smudge ]; then
  locate "$oid"
  if [ "$first" = "$spec" ] && [ -f "$object" ]; then cat "$object"; else cat "$t"; fi
elif [ "$size" = 0 ] || [ "$first" = "$spec" ]; then
  cat "$t"
elif [ "$size" = "$(git cat-file -s ":0:$2" 2>/dev/null)" ] && git cat-file blob ":0:$2" | cmp -s - "$t"; then
  cat "$t"
else
  oid=$(sha256sum < "$t")
  oid=\${oid%% *}
  locate "$oid"
  mkdir -p "\${object%/*}"
  mv "$t" "$object"
  printf '%s\\noid sha256:%s\\nsize %s\\n' "$spec" "$oid" "$size"
fi
`;

const command = (direction: string): string =>
  JSON.stringify(
    `d=.git; [ -d .git ] || d=$(git rev-parse --git-common-dir); set -- ${direction} %f; . "$d/lfs-filter"`,
  );

/** Where the machine's own settings have the agent run git-lfs, that must not fail for want of a network. */
const CONFIG = `[filter "lfs"]
clean = ${command('clean')}
smudge = ${command('smudge')}
required = true
[lfs]
skipDownloadErrors = true
`;

export const LFS_PATHS = "':(attr:filter=lfs)'";
/** It exists in just the clones that use LFS. */
export const LFS_OBJECTS = '.git/lfs/objects';

/** A step for after each checkout. Every clone gets the filter, since a worker may be the first to track a file. */
export const SET_UP_LFS = `
  if [ ! -s .git/lfs-filter ]; then
    printf %s ${shellWord(CONFIG)} >> .git/config
    printf %s ${shellWord(FILTER)} > .git/lfs-filter
  fi
  [ -d ${LFS_OBJECTS} ] || [ -z "$(git ls-files -- ${LFS_PATHS})" ] || mkdir -p ${LFS_OBJECTS}`;
