// What GitHub keeps outside git and the API: uploads to posts, and LFS objects. Their bytes come from another host.
import { createHash, randomUUID } from 'node:crypto';
import type { Account } from '../state/records.ts';
import type { World } from '../state/world.ts';
import type { Answer } from './answer.ts';

const UPLOAD = /\/user-attachments\/assets\/([\da-f-]{36})/;
const LFS = /^\/([^/]+\/[^/]+)\.git\/info\/lfs\/(objects\/batch|verify)$/;
const BUCKET = /^\/bucket\/([\da-f-]{36})$/;
export const STORAGE_PATH = new RegExp([`^${UPLOAD.source}$`, LFS.source, BUCKET.source].join('|'));

const lfsJson = 'application/vnd.git-lfs+json';
const lfsAnswer = (status: number, json: object): Answer => ({
  status,
  json,
  headers: { 'content-type': lfsJson },
});
const sha256 = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

export class Storage {
  /** GitHub's words for why LFS takes nothing, as when the budget is used up. */
  lfsRefusal: string | undefined;
  readonly #world: World;
  readonly #uploads = new Map<string, { bytes: Buffer; repository: string; jwt: string }>();
  /** By `repository oid`. An upload counts only once it is verified. */
  readonly #objects = new Map<string, { bytes: Buffer; isVerified: boolean }>();
  readonly #signed = new Map<string, (method: string, body: Buffer) => Answer>();

  constructor(world: World) {
    this.#world = world;
  }

  /** As dropping a file into a comment does. Gives its address. */
  upload(bytes: Buffer, repository = 'acme/docs') {
    const id = randomUUID();
    this.#uploads.set(id, { bytes, repository, jwt: randomUUID() });
    return `${this.#world.url}/user-attachments/assets/${id}`;
  }

  /** Gives the pointer to commit. */
  addLfs(content: string | Buffer, repository = 'acme/docs') {
    const bytes = Buffer.from(content);
    this.#objects.set(`${repository} ${sha256(bytes)}`, { bytes, isVerified: true });
    return lfsPointer(bytes);
  }

  hasLfs(content: string | Buffer, repository = 'acme/docs') {
    return this.#objects.get(`${repository} ${sha256(Buffer.from(content))}`)?.isVerified ?? false;
  }

  /** Adds `body_html` to posts, as the media type `full` does. A private upload's address is signed there. */
  rendered(json: unknown): unknown {
    if (Array.isArray(json)) return json.map((item) => this.rendered(item));
    if (typeof json?.body !== 'string') return json;
    const images = [...json.body.matchAll(new RegExp(UPLOAD, 'g'))].map(([path, id]) => {
      const jwt = this.#uploads.get(id)?.jwt;
      return `<img src="${this.#world.url}${path}${jwt ? `?v=1&amp;jwt=${jwt}` : ''}" alt="">`;
    });
    return { ...json, body_html: `<p dir="auto">${images.join('')}</p>` };
  }

  serve(request: Request, body: Buffer, viewer: Account | undefined): Answer {
    const { pathname, searchParams } = new URL(request.url);
    const [, name, action] = LFS.exec(pathname) ?? [];
    if (name) return this.#lfs(name, action, request, JSON.parse(body.toString()), viewer);
    const [, signature] = BUCKET.exec(pathname) ?? [];
    if (signature && request.headers.has('authorization'))
      return { status: 400, raw: 'Only one auth mechanism allowed' };
    if (signature) return this.#signed.get(signature)?.(request.method, body) ?? { status: 403 };

    // No token opens an upload: only a signed address does, or its being public.
    const upload = this.#uploads.get(UPLOAD.exec(pathname)[1]);
    const isPublic = upload && this.#world.repository(upload.repository)?.allows(undefined, 'read');
    if (!upload || !(isPublic || searchParams.get('jwt') === upload.jwt))
      return { status: 404, raw: 'Not Found' };
    return { status: 302, headers: { location: this.#sign(() => ({ status: 200, raw: upload.bytes })) } };
  }

  #lfs(name: string, action: string, { headers }: Request, asked, viewer: Account | undefined): Answer {
    if (headers.get('accept') !== lfsJson) return lfsAnswer(406, { message: 'Not Acceptable' });
    const repository = this.#world.repository(name);
    const writes = action === 'verify' || asked.operation === 'upload';
    if (!repository?.allows(viewer, writes ? 'write' : 'read'))
      return lfsAnswer(viewer ? 403 : 401, { message: viewer ? 'Permission denied' : 'Bad credentials' });
    if (this.lfsRefusal) return lfsAnswer(403, { message: this.lfsRefusal });
    if (action === 'verify') {
      const object = this.#objects.get(`${name} ${asked.oid}`);
      if (!object || object.bytes.length !== asked.size) return lfsAnswer(404, { message: 'Not Found' });
      object.isVerified = true;
      return lfsAnswer(200, {});
    }
    if (asked.objects.length > 100) return lfsAnswer(413, { message: 'More than 100 objects specified.' });
    const objects = asked.objects.map(({ oid, size }) => ({ oid, size, ...this.#offer(name, oid, writes) }));
    return lfsAnswer(200, { objects });
  }

  #offer(name: string, oid: string, writes: boolean) {
    const key = `${name} ${oid}`;
    const { bytes, isVerified } = this.#objects.get(key) ?? {};
    if (!writes && !isVerified)
      return { error: { code: 404, message: 'Object does not exist on the server' } };
    if (!writes) return { actions: { download: { href: this.#sign(() => ({ status: 200, raw: bytes })) } } };
    if (isVerified) return {};
    const href = this.#sign((method, body) => {
      if (method !== 'PUT' || sha256(body) !== oid) return { status: 400 };
      this.#objects.set(key, { bytes: body, isVerified: false });
      return { status: 200 };
    });
    return {
      actions: { upload: { href }, verify: { href: `${this.#world.url}/${name}.git/info/lfs/verify` } },
    };
  }

  /** The same port under another name is another origin. */
  #sign(answer: (method: string, body: Buffer) => Answer) {
    const signature = randomUUID();
    this.#signed.set(signature, answer);
    return `${this.#world.url.replace('127.0.0.1', 'localhost')}/bucket/${signature}`;
  }
}

export function lfsPointer(content: string | Buffer) {
  const bytes = Buffer.from(content);
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(bytes)}\nsize ${bytes.length}\n`;
}
