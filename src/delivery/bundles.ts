import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Git } from './git.ts';
import { HandInRefused } from './hand-in-refused.ts';
import { deleteRefs, TRANSIT } from './repository.ts';

const MAX_HEADER_BYTES = 2 ** 20;

/** A bundle of these commits, less the history of `have`. */
export async function createBundle(
  git: Git,
  tips: readonly string[],
  have: readonly string[],
): Promise<Readable> {
  const name = `${TRANSIT}/${randomUUID()}`;
  const file = join(git.dir, name);
  // Git bundles only what a ref names.
  const refs = tips.map((tip, index) => ({ ref: `refs/${name}/${index}`, tip }));
  try {
    await git.run(['update-ref', '--stdin'], {
      input: refs.map(({ ref, tip }) => `create ${ref} ${tip}\n`).join(''),
    });
    await git.run(['bundle', 'create', file, ...refs.map(({ ref }) => ref), '--not', ...have]);
    // The open file outlasts its name, so a reader that gives up leaves nothing on the disk.
    return (await open(file)).createReadStream();
  } finally {
    await rm(file, { force: true });
    await deleteRefs(git, `refs/${name}`);
  }
}

/** Takes the objects of a bundle that the agent may have forged, and none of its ref names. */
export async function receiveBundle(git: Git, bundle: Readable, maxBytes: number): Promise<void> {
  const file = join(git.dir, TRANSIT, randomUUID());
  try {
    await pipeline(bundle, (chunks) => limited(chunks, maxBytes), createWriteStream(file));
    await verify(git, ['bundle', 'verify', '--quiet', file]);
    // `git bundle unbundle` would skip fsck, so the pack after the header goes to index-pack directly.
    const headerEnd = (await buffer(createReadStream(file, { end: MAX_HEADER_BYTES }))).indexOf('\n\n');
    const pack = createReadStream(file, { start: headerEnd + 2 });
    await verify(git, ['index-pack', '--stdin', '--fix-thin', '--strict'], pack);
  } finally {
    await rm(file, { force: true });
  }
}

async function verify(git: Git, args: string[], input?: Readable): Promise<void> {
  const result = await git.attempt(args, { input });
  if (result.code === 0) return;
  if (/No space left|Disk quota/.test(result.stderr)) throw git.failure(args, result);
  const reason = result.stderr.replaceAll(git.dir, '').trim().slice(0, 2000);
  throw new HandInRefused(`Git found the commits damaged or incomplete. Make them again.\n${reason}`);
}

async function* limited(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > maxBytes) {
      throw new HandInRefused(
        `The new commits take over ${maxBytes} bytes. Take large files out of their history.`,
      );
    }
    yield chunk;
  }
}
