import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { killProcess } from '../runner/sandbox/process-tree.ts';

/**
 * Kills each server that runs on this database, and says whether there was one. A server is known by its
 * command line: a recorded pid could have been reused, or not yet written when the service was killed.
 */
export async function killServersOn(database: string): Promise<boolean> {
  const servers = (await commandLines()).filter(
    ({ line }) =>
      / server start-dev |temporal-dev\.sh /.test(line) && line.includes(` --db-filename ${database} --`),
  );
  for (const { pid } of servers) killProcess(pid);
  return servers.length > 0;
}

async function commandLines(): Promise<{ pid: number; line: string }[]> {
  // Small Linux images have no ps, and macOS has no /proc.
  if (process.platform !== 'linux') {
    const { stdout } = await promisify(execFile)('ps', ['-xww', '-o', 'pid=,args='], { maxBuffer: Infinity });
    return stdout.split('\n').map((line) => ({ pid: parseInt(line), line }));
  }
  const lines = [];
  for (const pid of (await readdir('/proc')).map(Number).filter(Number.isInteger)) {
    const line = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
    lines.push({ pid, line: line.replaceAll('\0', ' ') });
  }
  return lines;
}
