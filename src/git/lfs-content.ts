// Reads an LFS object as it streams by.
import { createHash } from 'node:crypto';
import type { LfsPointer } from '../domain/linked-content.ts';
import { HandInRefused } from './errors.ts';

/** A binary file has none. */
export async function linesOfText(chunks: AsyncIterable<Buffer>): Promise<number> {
  let lines = 0;
  for await (const chunk of chunks) {
    if (chunk.includes(0)) return 0;
    for (let at = chunk.indexOf('\n'); at >= 0; at = chunk.indexOf('\n', at + 1)) lines += 1;
  }
  return lines;
}

export async function* verified(
  { oid, size }: LfsPointer,
  content: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let seen = 0;
  for await (const chunk of content) {
    seen += chunk.length;
    if (seen > size) break;
    hash.update(chunk);
    yield chunk;
  }
  if (seen !== size || hash.digest('hex') !== oid)
    throw new HandInRefused(`The content of the LFS object ${oid} is not what its pointer says.`);
}
