import { createReadStream, existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { statePaths } from '../../config/state-paths.ts';

const entry = z.object({
  at: z
    .union([z.number(), z.string()])
    .pipe(z.coerce.date())
    .transform((date) => date.toISOString()),
  kind: z.string(),
  text: z.string(),
});

export type TranscriptEntry = z.infer<typeof entry>;

export interface TranscriptPiece {
  /** Oldest first. */
  readonly entries: TranscriptEntry[];
  /** Where to read on. It stays the same while nothing has been added. */
  readonly next: number;
}

/** In bytes. An open page of the panel renders a piece every few seconds, on the service's own thread. */
export const pieceSize = 256 * 1024;
const newline = 0x0a;

/** A piece of whole entries from a byte offset. A negative offset counts from the end. */
export async function readTranscript(stateDir: string, ticket: string, from = 0): Promise<TranscriptPiece> {
  const file = path.join(statePaths(stateDir).logs, `${path.basename(ticket)}.jsonl`);
  const size = existsSync(file) ? (await stat(file)).size : 0;
  // A long transcript loses its older half, and the offsets into it with that.
  if (from > size) return readTranscript(stateDir, ticket);
  const start = from < 0 ? Math.max(0, size + from) : from;
  if (start === size) return { entries: [], next: start };

  const chunks: Uint8Array[] = [];
  const stream: AsyncIterable<Buffer> = createReadStream(file, { start, highWaterMark: pieceSize });
  for await (const chunk of stream) {
    chunks.push(chunk);
    if (chunk.includes(newline)) break;
  }
  const bytes = Buffer.concat(chunks);
  // The last line may be half written.
  const end = bytes.lastIndexOf(newline) + 1;
  return {
    entries: bytes.toString('utf8', 0, end).split('\n').flatMap(parseTranscriptLine),
    next: start + end,
  };
}

/** A line that a crash or the offset cut in two is left out. */
function parseTranscriptLine(line: string): TranscriptEntry[] {
  try {
    return [entry.parse(JSON.parse(line))];
  } catch {
    return [];
  }
}
