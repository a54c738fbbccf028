#!/usr/bin/env node
import { loadShortCommands, longCommands } from './short-commands.ts';

// A reader such as `head` may leave before all is printed.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

async function main(args: readonly string[]): Promise<void> {
  // The whole program runs any command, so a word that only looks like a long one does no harm.
  const isLong = args.some((word) => Object.hasOwn(longCommands, word));
  const { run } = isLong ? await import('./program.ts') : loadShortCommands();
  process.exitCode = await run(args);
}

void main(process.argv.slice(2));
