import { appendFile, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { findTicket } from '../../ledger/tickets.ts';
import type { AppContext } from '../context.ts';

/** Bytes. A longer transcript loses its older half. */
export const transcriptLimit = 32 * 1024 * 1024;

type Logs = Pick<AppContext, 'logsDir' | 'redact'>;

/** The last write to each file, so that no entry is appended while the file is being cut. */
const writes = new Map<string, Promise<void>>();

export function appendToTranscript(
  { logsDir, redact }: Logs,
  ticket: string,
  entry: { kind: string; text: string },
): Promise<void> {
  const file = path.join(logsDir, `${ticket}.jsonl`);
  const append = async (): Promise<void> => {
    await appendFile(file, toJsonLine(entry.kind, redact(entry.text)));
    if ((await stat(file)).size > transcriptLimit) await dropOlderHalf(file);
  };
  const write = (writes.get(file) ?? Promise.resolve()).then(append, append);
  writes.set(file, write);
  return write.finally(() => writes.get(file) === write && writes.delete(file));
}

const toJsonLine = (kind: string, text: string): string =>
  `${JSON.stringify({ at: Date.now(), kind, text })}\n`;

async function dropOlderHalf(file: string): Promise<void> {
  const bytes = await readFile(file);
  const kept = bytes.subarray(bytes.indexOf('\n', bytes.length - transcriptLimit / 2) + 1);
  await writeFile(`${file}.new`, [
    toJsonLine('host', 'Earlier entries were dropped, to keep this transcript small.'),
    kept,
  ]);
  await rename(`${file}.new`, file);
}

/** Removes those of ended tickets that were last written before this time. */
export async function expireTranscripts(
  { logsDir, ledger }: Pick<AppContext, 'logsDir' | 'ledger'>,
  before: number,
): Promise<void> {
  for (const name of await readdir(logsDir)) {
    const file = path.join(logsDir, name);
    if ((await stat(file)).mtimeMs >= before) continue;
    if ((await findTicket(ledger.db, path.basename(name, '.jsonl')))?.outcome !== null) await rm(file);
  }
}
