import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Tag } from './clone-refs.ts';
import { HandInRefused } from './errors.ts';
import type { Git } from './git.ts';
import { TRANSIT } from './repository.ts';

const MAX_HEADER_BYTES = 2 ** 20;

/** A bundle of these commits, less the history of `have`. `git bundle` would need a ref made for each of them. */
export async function createBundle(
  git: Git,
  tips: readonly string[],
  have: readonly string[],
  tags: readonly Tag[] = [],
): Promise<Readable> {
  const header = [
    '# v2 git bundle',
    ...have.map((commit) => `-${commit}`),
    ...tips.map((tip, index) => `${tip} refs/tips/${index}`),
    ...tags.map(([name, id]) => `${id} refs/tags/${name}`),
  ];
  const path = await transitFile(git);
  const file = await open(path, 'wx+');
  try {
    // The open file outlasts its name, so a reader that gives up leaves nothing on the disk.
    await rm(path);
    await file.write(`${header.join('\n')}\n\n`);
    await git.run(['pack-objects', '--quiet', '--revs', '--thin', '--delta-base-offset', '--stdout'], {
      input: [...tips, ...tags.map(([, id]) => id), '--not', ...have, ''].join('\n'),
      output: file,
    });
    return file.createReadStream({ start: 0 });
  } catch (error) {
    await file.close();
    throw error;
  }
}

/** Takes the objects of a bundle that the agent may have forged, and none of its ref names. */
export async function receiveBundle(git: Git, bundle: Readable, maxBytes: number): Promise<void> {
  const file = await transitFile(git);
  try {
    // A write stream may still be opening when a refusal comes, and would make the file after its removal.
    await writeFile(file, limited(bundle, maxBytes));
    await verify(git, ['bundle', 'verify', '--quiet', file]);
    // `git bundle unbundle` would skip fsck, so the pack after the header goes to index-pack directly.
    const headerEnd = (await buffer(createReadStream(file, { end: MAX_HEADER_BYTES }))).indexOf('\n\n');
    const pack = createReadStream(file, { start: headerEnd + 2 });
    await verify(git, ['index-pack', '--stdin', '--fix-thin', '--strict'], pack);
  } finally {
    await rm(file, { force: true });
  }
}

async function transitFile(git: Git): Promise<string> {
  await git.ready();
  return join(git.dir, TRANSIT, randomUUID());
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
