import type { CommandResult } from '../../domain/turn.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { type CommandAccess, placeIn } from './access.ts';
import { runCommand } from './command.ts';
import { ConfinedGit } from './confined-git.ts';
import type { CachedPlace, DependencyCache } from './dependencies/cache.ts';
import { startWatchingReads } from './dependencies/inputs.ts';
import type { Directories } from './directories.ts';
import { furnishHome } from './home.ts';
import { toFailFastScript } from './script.ts';

export interface BuildTerms {
  /** Milliseconds, for each command. */
  readonly timeout: number;
  readonly access: CommandAccess;
  /** That of the clone's own repository. A fork's ticket has none. */
  readonly cache?: DependencyCache | undefined;
}

export const NOTHING_TO_RUN: CommandResult = { passed: true, output: '' };

/** Runs `prepare` and `check` in a fresh checkout with a fresh home. */
export class Build {
  readonly #sandbox: Sandbox;
  readonly #dirs: Directories;
  readonly #terms: BuildTerms;
  readonly #place: CachedPlace;

  constructor(sandbox: Sandbox, dirs: Directories, terms: BuildTerms, signal: AbortSignal) {
    this.#sandbox = sandbox;
    this.#dirs = dirs;
    this.#terms = terms;
    this.#place = { git: new ConfinedGit(sandbox, dirs.repo, signal), home: dirs.home, signal };
  }

  /** Only a trusted checkout fills the cache, and it does so before any agent has run there. */
  async prepare(command: string | undefined, isTrusted: boolean): Promise<CommandResult> {
    const { cache, access } = this.#terms;
    await furnishHome(this.#dirs.home, access.homeFiles);
    if (!command) return NOTHING_TO_RUN;
    // Without fixed paths, what one clone's `prepare` has made may name that clone.
    const setup = this.#sandbox.fixedPaths && JSON.stringify([command, access.variables]);
    if (await cache?.restore(this.#place, setup)) return NOTHING_TO_RUN;
    const filled = isTrusted ? cache : undefined;
    if (filled && setup) await startWatchingReads(this.#place.git);
    const result = await this.#run(command);
    if (result.passed) await filled?.save(this.#place, setup);
    return result;
  }

  /** `prepare` always runs for a check, which takes only downloads from the cache. */
  async check(prepare: string | undefined, command: string): Promise<CommandResult> {
    await furnishHome(this.#dirs.home, this.#terms.access.homeFiles);
    await this.#terms.cache?.restore(this.#place);
    const prepared = prepare ? await this.#run(prepare) : NOTHING_TO_RUN;
    if (prepared.passed) return this.#run(command);
    return { passed: false, output: `${prepared.output}\n[\`prepare\` failed, so \`check\` did not run]` };
  }

  async #run(command: string): Promise<CommandResult> {
    const { timeout, access } = this.#terms;
    const place = placeIn(this.#sandbox, this.#dirs, access);
    const spec = {
      ...place,
      cwd: this.#sandbox.fixedPaths?.repo ?? place.cwd,
      env: { ...place.env, GIT_TERMINAL_PROMPT: '0' },
      command: await toFailFastScript(command),
      timeout,
    };
    return runCommand(this.#sandbox, spec, this.#place.signal);
  }
}
