import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import pLimit from 'p-limit';
import type { Change } from '../domain/change.ts';
import { type LfsFile, lfsLimits, type LfsPointer, lfsSizeFault } from '../domain/linked-content.ts';
import { code, oneLine } from '../domain/markdown.ts';
import { messageOf } from '../domain/message-of.ts';
import type { Remote, RemoteUse } from '../platforms/forge.ts';
import { lfsBatchSize, LfsServer, type OpenDownload } from '../platforms/lfs.ts';
import { SourceError } from '../platforms/source-error.ts';
import { pathsWithAttribute } from './attributes.ts';
import { ContentScan } from './content-scan.ts';
import { HandInRefused } from './errors.ts';
import type { Git } from './git.ts';
import { isOwnLfsServer, lfsServersNamed } from './lfs-config.ts';
import { linesOfText, verified } from './lfs-content.ts';
import { TRANSIT } from './repository.ts';
import { markUsed, removeUnused } from './unused.ts';

const TIME_LIMIT_MS = 10 * 60_000;
const AT_ONCE = 8;

/** One repository's LFS objects, beside its mirror: those that clones needed, and those that workers handed in. */
export class LfsStore {
  readonly #git: Git;
  readonly #dir: string;
  readonly #remote: (use: RemoteUse) => Promise<Remote>;

  constructor(git: Git, remote: (use: RemoteUse) => Promise<Remote>) {
    this.#git = git;
    this.#dir = join(git.dir, 'lfs');
    this.#remote = remote;
  }

  /** For each object a line `object OID SIZE` and its bytes, or a line `missing OID REASON`. */
  stream(pointers: readonly LfsPointer[]): Readable {
    return Readable.from(this.#records(pointers), { objectMode: false });
  }

  /** Keeps an object if it is what the pointer says. Throws `HandInRefused`. */
  async takeIn(pointer: LfsPointer, content: AsyncIterable<Uint8Array>): Promise<void> {
    const fault = lfsSizeFault([pointer]);
    if (fault) throw new HandInRefused(fault);
    await this.#git.ready();
    await mkdir(this.#dir, { recursive: true });
    const file = join(this.#git.dir, TRANSIT, randomUUID());
    try {
      await writeFile(file, verified(pointer, content), { flush: true });
      await rename(file, this.#path(pointer.oid));
    } finally {
      await rm(file, { force: true });
    }
  }

  /** What forbids pushing `commit` with these pointers. `lacking` are those whose content is neither here nor at the forge. */
  async review(
    commit: string,
    files: readonly LfsFile[],
    secrets: readonly string[],
  ): Promise<{ breaches: string[]; lacking: LfsFile[] }> {
    const held = await this.#held(files);
    if (await this.#isKeptElsewhere(commit)) {
      const cause =
        "`.lfsconfig` names another LFS server than the forge's, and Steward uploads nothing there";
      return {
        breaches: held.map(({ path }) => `${code(path)} cannot be delivered: ${cause}.`),
        lacking: [],
      };
    }
    const tooLarge = lfsSizeFault(held);
    const breaches = tooLarge ? [tooLarge] : [];
    for (const { oid, path } of tooLarge ? [] : held) {
      const scan = new ContentScan(secrets);
      for await (const chunk of this.#read(oid)) scan.feed(chunk);
      if (scan.showsSecret) breaches.push(`The LFS file ${code(path)} holds a secret.`);
    }
    const others = files.filter((file) => !held.includes(file));
    return { breaches, lacking: await this.#lacking(commit, others) };
  }

  /** The lines of those text files that `base` does not keep in LFS. Their pointers would take them past the size limit. */
  async hiddenLines(base: string, files: readonly LfsFile[]): Promise<Change['linesByFile']> {
    const newest = await this.#held([...new Map(files.map((file) => [file.path, file])).values()]);
    const tracked = await this.#tracked(base, newest);
    const counted = [];
    for (const { oid, path } of newest.filter((file) => !tracked.includes(file)))
      counted.push({ paths: [path], lines: await linesOfText(this.#read(oid)) });
    return counted;
  }

  /** Sends those that are here. Throws a `SourceError`. */
  async upload(files: readonly LfsFile[], branch: string): Promise<void> {
    const held = new Map((await this.#held(files)).map((file) => [file.oid, file]));
    if (held.size === 0) return;
    const server = await this.#server('push');
    await server.upload([...held.values()], branch, (oid) => createReadStream(this.#path(oid)));
  }

  removeUnused(): Promise<void> {
    return removeUnused(this.#dir);
  }

  async #isKeptElsewhere(commit: string): Promise<boolean> {
    const named = await lfsServersNamed(this.#git, commit);
    if (named.length === 0) return false;
    const { url } = await this.#remote('fetch');
    return !named.every((server) => isOwnLfsServer(server, url));
  }

  /** A file that only looks like a pointer, as in a test of an LFS tool, lacks nothing. */
  async #lacking(commit: string, files: readonly LfsFile[]): Promise<LfsFile[]> {
    const tracked = await this.#tracked(commit, files);
    if (tracked.length === 0) return [];
    try {
      // Asked as a download. Gitea would answer an upload by linking the object in from any repository that Steward reads.
      const found = await (await this.#server('fetch')).locate(tracked);
      return tracked.filter(({ oid }) => typeof found.get(oid) === 'string');
    } catch (error) {
      // A forge with LFS switched off has none of them, however often it is asked.
      if (error instanceof SourceError && error.fault.kind === 'gone') return tracked;
      throw error;
    }
  }

  async #tracked(commit: string, files: readonly LfsFile[]): Promise<LfsFile[]> {
    if (files.length === 0) return [];
    const paths = files.map(({ path }) => path);
    const filters = await pathsWithAttribute(this.#git, commit, 'filter', paths);
    return files.filter(({ path }) => filters.get(path) === 'lfs');
  }

  #read(oid: string): AsyncIterable<Buffer> {
    return createReadStream(this.#path(oid));
  }

  async *#records(pointers: readonly LfsPointer[]): AsyncGenerator<Buffer> {
    for (let start = 0; start < Math.min(pointers.length, lfsLimits.cloneFiles); start += lfsBatchSize) {
      const batch = pointers.slice(start, start + lfsBatchSize);
      const reasons = await this.#download(batch);
      for (const { oid, size } of batch) {
        const reason = reasons.get(oid);
        yield Buffer.from(reason ? `missing ${oid} ${oneLine(reason, 200)}\n` : `object ${oid} ${size}\n`);
        if (!reason) yield* this.#read(oid);
      }
    }
  }

  /** Gives the reason for each that is not here afterwards. */
  async #download(pointers: readonly LfsPointer[]): Promise<Map<string, string>> {
    const held = await this.#held(pointers);
    const wanted = pointers.filter((pointer) => !held.includes(pointer));
    const reasons = new Map<string, string>();
    if (wanted.length === 0) return reasons;
    const found = await this.#server('fetch')
      .then((server) => server.locate(wanted))
      .catch((error: unknown) => new Map(wanted.map(({ oid }) => [oid, messageOf(error)])));
    const take = async (pointer: LfsPointer, open: OpenDownload | string = 'Not found'): Promise<void> => {
      if (typeof open === 'string') reasons.set(pointer.oid, open);
      else await this.takeIn(pointer, await open());
    };
    const inTurn = pLimit(AT_ONCE);
    await Promise.all(
      wanted.map((pointer) =>
        inTurn(take, pointer, found.get(pointer.oid)).catch((error: unknown) =>
          reasons.set(pointer.oid, messageOf(error)),
        ),
      ),
    );
    return reasons;
  }

  async #held<Pointer extends LfsPointer>(pointers: readonly Pointer[]): Promise<Pointer[]> {
    const held: Pointer[] = [];
    for (const pointer of pointers) {
      const path = this.#path(pointer.oid);
      if ((await markUsed(path)) && (await stat(path)).size === pointer.size) held.push(pointer);
    }
    return held;
  }

  async #server(use: RemoteUse): Promise<LfsServer> {
    return new LfsServer(await this.#remote(use), AbortSignal.timeout(TIME_LIMIT_MS));
  }

  #path(oid: string): string {
    if (!/^[0-9a-f]{64}$/.test(oid))
      throw new Error(`${JSON.stringify(oid)} is not the id of an LFS object.`);
    return join(this.#dir, oid);
  }
}
