import { createHash } from 'node:crypto';
import type { Db } from './database.ts';
import { installationOf } from './facts.ts';

export function digest(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

/** The key that travels with a write. Ticket ids repeat across state directories, so the ledger's name is in it. */
export async function outgoingKey(db: Db, cause: string): Promise<string> {
  return digest(await installationOf(db), cause);
}
