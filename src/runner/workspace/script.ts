import { spawn } from 'node:child_process';
import { once } from 'node:events';

/**
 * A script that stops at the first of its commands that fails, so that a later one cannot hide that.
 * `set -e` alone overlooks `! a` and `a && b`. It does heed a subshell that ends with their status.
 */
export async function toFailFastScript(command: string): Promise<string> {
  if (!command.trim().includes('\n')) return command;
  let script = 'set -e; ';
  let open = '';
  for (const line of command.trim().split('\n')) {
    // On the same line, so that the shell's messages keep their line numbers.
    if (!open) script += '(exit $?); ';
    script += `${line}\n`;
    open += `${line}\n`;
    if (await isComplete(open)) open = '';
  }
  return script;
}

/** The shell only parses here. An open block, quote, here-document or continuation swallows the closing brace. */
async function isComplete(lines: string): Promise<boolean> {
  // Not as `-c`, whose text older releases of dash run in spite of `-n`.
  const shell = spawn('/bin/sh', ['-n'], { env: {}, stdio: ['pipe', 'ignore', 'ignore'] });
  shell.stdin.on('error', () => undefined).end(`{ :\n${lines}}\n`);
  await once(shell, 'exit');
  if (shell.signalCode) throw new Error(`/bin/sh was ended by ${shell.signalCode} while it read a command.`);
  return shell.exitCode === 0;
}
