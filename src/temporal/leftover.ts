import { killTrees, readProc } from '../runner/sandbox/process-tree.ts';

/**
 * Kills each server that runs on this database, and says whether there was one. A server is known by its
 * command line: a recorded pid could have been reused, or not yet written when the service was killed.
 */
export async function killServersOn(database: string): Promise<boolean> {
  let found = false;
  await killTrees((pid) => {
    const line = readProc(pid, 'cmdline').replaceAll('\0', ' ');
    const isServer =
      / server start-dev |temporal-dev\.sh /.test(line) && line.includes(` --db-filename ${database} --`);
    found ||= isServer;
    return isServer;
  });
  return found;
}
