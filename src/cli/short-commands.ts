// Loading and compiling modules is most of a short command's time. So the build puts those commands in one more
// file, and keeps what V8 compiled of it. Any other Node compiles the file as usual.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Script } from 'node:vm';
import type { run } from './program.ts';

/** The commands that the file lacks, each with the module that is left out for it. */
export const longCommands = {
  start: 'actions/start.ts',
  runner: 'actions/start.ts',
  doctor: 'actions/doctor.ts',
  eval: 'actions/eval.ts',
  init: 'init.ts',
};

interface ShortCommands {
  readonly run: typeof run;
  /** For the build: saves all that has been compiled so far. */
  readonly saveCompiled: () => void;
}

export function loadShortCommands(): ShortCommands {
  const filename = path.join(import.meta.dirname, 'short-commands.bundle.js');
  // A package is built once and installed anywhere, and V8 itself checks little more than its own version.
  const builtFor = [process.version, process.platform, process.arch].join('-');
  const cache = path.join(import.meta.dirname, `short-commands.${builtFor}.cache`);
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  // oxlint-disable-next-line typescript/no-unsafe-assignment -- The build wraps the file in such a function.
  const evaluate: (require: NodeJS.Require, filename: string) => Pick<ShortCommands, 'run'> =
    script.runInThisContext();
  return {
    run: evaluate(createRequire(filename), filename).run,
    saveCompiled: () => writeFileSync(cache, script.createCachedData()),
  };
}
