import type { ConfinedGit } from '../confined-git.ts';
import { DOWNLOADS } from '../home.ts';
import { hasSameInputs, inputsRead, WATCH_MARK } from './inputs.ts';
import { type DependencyStore, entryFilesDir } from './store.ts';

/** Bounds how far behind a dependency without a pinned version, or a toolchain that was upgraded, can be. */
const RESULT_LIFE_MS = 24 * 3_600_000;

const COPY = 'cp -a --reflink=auto';

const RESTORE_DOWNLOADS = `
  cd "$kept/home"
  for dir in ${DOWNLOADS}; do [ ! -d "$dir" ] || ${COPY} --parents "$dir" "$home"; done`;

const RESTORE_RESULT = `
  ${COPY} "$kept/home/." "$home" &
  ${COPY} --remove-destination "$kept/repo/." .
  wait $!`;

/** What is new in the clone. Installers of git hooks also write within `.git`. */
const LIST_RESULT = `
  result() {
    [ -n "$withResult" ] || return 0
    git ls-files -z -o --directory
    find .git -maxdepth 1 \\( -name config -o -name hooks \\) -newer "$begun" -print0
  }`;

const SAVE = `
  size=$({ result; printf '%s\\0' "$home"; } | du -skc --files0-from=- | tail -n 1 | cut -f 1)
  [ "$size" -le "$most" ] || exit 0
  mkdir "$kept/repo"
  ${COPY} "$home" "$kept/home" &
  result | xargs -0 -r ${COPY} --parents -t "$kept/repo" --
  wait $!
  echo "$size"`;

/** A clone in which nothing has run yet, or only `prepare`, with the home that goes with it. */
export interface CachedPlace {
  readonly git: ConfinedGit;
  readonly home: string;
  readonly signal: AbortSignal;
}

/** What `prepare` last left on one repository's default branch. A ticket only ever gets a copy. */
export class DependencyCache {
  readonly #store: DependencyStore;
  readonly #repository: string;

  constructor(store: DependencyStore, repository: string) {
    this.#store = store;
    this.#repository = repository;
  }

  /**
   * Copies in all that `prepare` left, and says so, if it ran with this `setup` and read nothing that differs in this
   * clone. Otherwise it copies only the downloads.
   */
  async restore({ git, home, signal }: CachedPlace, setup?: string): Promise<boolean> {
    const restored = await this.#store.read(this.#repository, signal, async (entry) => {
      const { result, savedAt } = entry;
      const isRecent = Date.now() - savedAt < RESULT_LIFE_MS;
      const isWhole =
        !!result && result.setup === setup && isRecent && (await hasSameInputs(git, result.inputs));
      const kept = entryFilesDir(entry);
      await git.run({
        purpose: 'copy the kept dependencies',
        steps: [isWhole ? RESTORE_RESULT : RESTORE_DOWNLOADS],
        values: { kept, home },
        mounts: { readable: [kept], writable: [home] },
      });
      return isWhole;
    });
    return restored ?? false;
  }

  /** With a `setup`, reads must have been watched. A failure, as on a full disk, only leaves the next ticket cold. */
  async save({ git, home, signal }: CachedPlace, setup?: string): Promise<void> {
    const saving = this.#store.replace(this.#repository, async (kept, maxBytes) => {
      const inputs = setup === undefined ? undefined : await inputsRead(git);
      const most = String(Math.floor(maxBytes / 1024));
      const size = await git.run({
        purpose: 'keep the dependencies',
        steps: [LIST_RESULT, SAVE],
        values: { kept, home, most, withResult: inputs ? 'yes' : '', begun: WATCH_MARK },
        mounts: { readable: [home], writable: [kept] },
      });
      const result = setup === undefined ? undefined : inputs && { setup, inputs };
      return size === '' ? undefined : { bytes: Number(size) * 1024, result };
    });
    await saving.catch(() => signal.throwIfAborted());
  }
}
