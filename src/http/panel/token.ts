import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import path from 'node:path';
import type { Settings } from '../../config/index.ts';
import { readTextFile } from '../../config/text-file.ts';

/** Kept in the state directory, so that open pages outlast a restart. One that is missing or cut short is made anew. */
export async function panelToken(stateDir: string): Promise<string> {
  const file = path.join(stateDir, 'panel-token');
  const kept = (await readTextFile(file))?.trim();
  if (kept && /^[\w-]{32,}$/.test(kept)) return kept;
  const token = randomBytes(24).toString('hex');
  await writeFile(file, `${token}\n`, { mode: 0o600 });
  return token;
}

export function panelLink({ host, port }: Settings['panel'], token: string): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}/?token=${token}`;
}
