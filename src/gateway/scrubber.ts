const REDACTED = Buffer.from('[redacted]');

/** Takes a key out of a stream. It holds back only a chunk's last bytes, and only if the key begins with them. */
export class Scrubber {
  readonly #key: Buffer | undefined;
  #held: Buffer = Buffer.alloc(0);

  constructor(key: string | undefined) {
    this.#key = key === undefined ? undefined : Buffer.from(key);
  }

  /** What may be passed on now. */
  push(chunk: Buffer): Buffer {
    const key = this.#key;
    if (!key) return chunk;
    let rest = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    const parts: Buffer[] = [];
    for (let at = rest.indexOf(key); at >= 0; at = rest.indexOf(key)) {
      parts.push(rest.subarray(0, at), REDACTED);
      rest = rest.subarray(at + key.length);
    }
    let safe = Math.max(0, rest.length - key.length + 1);
    while (safe < rest.length && key.compare(rest, safe, rest.length, 0, rest.length - safe) !== 0) safe += 1;
    this.#held = rest.subarray(safe);
    return parts.length > 0 ? Buffer.concat([...parts, rest.subarray(0, safe)]) : rest.subarray(0, safe);
  }

  /** What was held back. */
  end(): Buffer {
    return this.#held;
  }
}
