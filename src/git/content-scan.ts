import type { LfsPointer } from '../domain/linked-content.ts';

const POINTER_SIGN = '\noid sha256:';
/** A pointer as `git cat-file --batch` prints it. */
const POINTER =
  /([0-9a-f]{40}) blob \d{3}\nversion https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize (\d{1,15})\n/g;
const POINTER_BYTES = 200;

/** Looks through content of any size as it streams by. */
export class ContentScan {
  showsSecret = false;
  /** By the id of their blob. */
  readonly pointers = new Map<string, LfsPointer>();
  readonly #needles: readonly Buffer[];
  readonly #overlap: number;
  #window = Buffer.alloc(0);

  constructor(secrets: readonly string[]) {
    this.#needles = secrets.map((secret) => Buffer.from(secret));
    this.#overlap = Math.max(POINTER_BYTES, ...this.#needles.map((needle) => needle.length));
  }

  feed(chunk: Uint8Array): void {
    const window = (this.#window = Buffer.concat([this.#window.subarray(-this.#overlap), chunk]));
    this.showsSecret ||= this.#needles.some((needle) => window.includes(needle));
    if (!window.includes(POINTER_SIGN)) return;
    for (const [, blob = '', oid = '', size] of window.toString('latin1').matchAll(POINTER))
      this.pointers.set(blob, { oid, size: Number(size) });
  }
}
