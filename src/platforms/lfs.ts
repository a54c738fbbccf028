// Git LFS's batch API, which every forge serves below the repository's git address. No `.lfsconfig` is ever followed.
import type { Readable } from 'node:stream';
import type { RequestInit, Response } from 'undici';
import { z } from 'zod';
import type { LfsPointer } from '../domain/linked-content.ts';
import { oneLine } from '../domain/markdown.ts';
import { messageOf } from '../domain/message-of.ts';
import type { Remote } from './forge.ts';
import { openWebFetch } from './shared/web-fetch.ts';
import { SourceError } from './source-error.ts';

/** GitHub takes no more in one request. */
export const lfsBatchSize = 100;

const lfsJson = 'application/vnd.git-lfs+json';
const action = z.object({
  href: z.url({ protocol: /^https?$/ }),
  header: z.record(z.string(), z.string()).nullish(),
});
const refusal = z.object({ message: z.string() });
const offer = z.object({
  oid: z.string(),
  actions: z.object({ download: action, upload: action, verify: action }).partial().nullish(),
  error: refusal.nullish(),
});
const batchAnswer = z.object({ objects: z.array(offer) });

type TransferAction = z.infer<typeof action>;
export type OpenDownload = () => Promise<AsyncIterable<Uint8Array>>;

/** What fails throws a `SourceError`, which is `gone` if another try would fail too. */
export class LfsServer {
  readonly #remote: Remote;
  readonly #signal: AbortSignal;
  readonly #fetch = openWebFetch();

  constructor(remote: Remote, signal: AbortSignal) {
    this.#remote = remote;
    this.#signal = signal;
  }

  /** For each object, the way to its content or the forge's words for why there is none. */
  async locate(pointers: readonly LfsPointer[]): Promise<Map<string, OpenDownload | string>> {
    const found = new Map<string, OpenDownload | string>();
    for await (const [{ oid }, { actions, error }] of this.#offers('download', pointers)) {
      const download = actions?.download;
      const open = async (from: TransferAction): ReturnType<OpenDownload> =>
        (await this.#act(from, { method: 'GET', redirect: 'follow' })).body ??
        failure('an empty answer', 502);
      found.set(oid, download ? () => open(download) : oneLine(error?.message ?? 'Not found', 200));
    }
    return found;
  }

  /** Safe to repeat: the forge asks only for what it lacks. */
  async upload(
    pointers: readonly LfsPointer[],
    branch: string,
    read: (oid: string) => Readable,
  ): Promise<void> {
    const sendOne = async (
      { oid, size }: LfsPointer,
      { actions, error }: z.infer<typeof offer>,
    ): Promise<void> => {
      if (error) failure(error.message, 422);
      if (!actions?.upload) return;
      const headers = { 'content-type': 'application/octet-stream', 'content-length': String(size) };
      const body = read(oid);
      const sent = this.#act(actions.upload, { method: 'PUT', body, duplex: 'half' }, headers);
      await (await sent.finally(() => body.destroy())).arrayBuffer();
      if (actions.verify) await (await this.#post(actions.verify, { oid, size })).arrayBuffer();
    };
    for await (const entry of this.#offers('upload', pointers, branch)) await sendOne(...entry);
  }

  async *#offers(
    operation: 'download' | 'upload',
    pointers: readonly LfsPointer[],
    branch?: string,
  ): AsyncGenerator<[LfsPointer, z.infer<typeof offer>]> {
    const href = `${this.#remote.url.replace(/(\.git)?$/, '.git')}/info/lfs/objects/batch`;
    const ref = branch === undefined ? undefined : { name: `refs/heads/${branch}` };
    for (let start = 0; start < pointers.length; start += lfsBatchSize) {
      const objects = pointers.slice(start, start + lfsBatchSize).map(({ oid, size }) => ({ oid, size }));
      const response = await this.#post({ href }, { operation, transfers: ['basic'], ref, objects });
      const answer = batchAnswer.safeParse(await response.json().catch(() => undefined)).data;
      for (const pointer of objects) {
        const found = answer?.objects.find(({ oid }) => oid === pointer.oid);
        yield [pointer, found ?? failure(`an answer that leaves out ${pointer.oid}`, 502)];
      }
    }
  }

  #post(to: TransferAction, json: object): Promise<Response> {
    const headers = { accept: lfsJson, 'content-type': lfsJson };
    return this.#act(to, { method: 'POST', body: JSON.stringify(json) }, headers);
  }

  /** The token goes to the forge alone. Its storage gets only the headers that the forge gave for it. */
  async #act(
    { href, header }: TransferAction,
    init: RequestInit,
    own: Record<string, string> = {},
  ): Promise<Response> {
    const { url, username, token } = this.#remote;
    const login = `Basic ${Buffer.from(`${username}:${token}`).toString('base64')}`;
    // Gitea asks for chunks, and `fetch` chooses that itself.
    const given = Object.entries(header ?? {})
      .map(([name, value]) => [name.toLowerCase(), value] as const)
      .filter(([name]) => name !== 'transfer-encoding');
    const headers = {
      ...own,
      ...(URL.parse(url)?.origin === URL.parse(href)?.origin && { authorization: login }),
      ...Object.fromEntries(given),
    };
    const response = await this.#fetch(href, {
      redirect: 'error',
      ...init,
      headers,
      signal: this.#signal,
    }).catch((error: unknown) =>
      failure(messageOf(error instanceof Error ? (error.cause ?? error) : error), 503),
    );
    if (response.ok) return response;
    const words = refusal.safeParse(await response.json().catch(() => undefined)).data?.message;
    const isOff = response.status === 404 && !words;
    return failure(
      `${response.status}, ${words ?? (isOff ? 'as if LFS were switched off' : 'with no reason')}`,
      response.status,
    );
  }
}

/** 501 is a server without LFS. 507 and 509 are a quota that is used up. */
function failure(words: string, status: number): never {
  const passes = [401, 408, 429].includes(status) || (status >= 500 && ![501, 507, 509].includes(status));
  throw new SourceError(`Git LFS failed at the forge: ${oneLine(words, 500)}`, {
    kind: passes ? 'unclear' : 'gone',
  });
}
