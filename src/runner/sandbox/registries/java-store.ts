import { createHash } from 'node:crypto';

const MAGIC = Buffer.from('feedfeed00000002', 'hex');
const DIGEST_BYTES = 20;

/**
 * A JDK's trust store with one more authority. A JKS file is a header that ends in a count, the entries, and a SHA-1
 * digest that is salted with the customary password. Newer JDKs ship another format, but read this one too: their store
 * is made anew from `trusted`. `keytool` would take a second for each sandbox.
 */
export function javaStoreWith(store: Buffer, authority: string, trusted: readonly string[]): Buffer {
  const isJks = store.subarray(0, MAGIC.length).equals(MAGIC);
  const added = isJks ? [authority] : [authority, ...trusted];
  const body = Buffer.concat([
    MAGIC,
    number((isJks ? store.readUInt32BE(MAGIC.length) : 0) + added.length, 4),
    ...(isJks ? [store.subarray(MAGIC.length + 4, -DIGEST_BYTES)] : []),
    ...added.flatMap(entry),
  ]);
  const password = Buffer.from('changeit', 'utf16le').swap16();
  const digest = createHash('sha1').update(password).update('Mighty Aphrodite').update(body).digest();
  return Buffer.concat([body, digest]);
}

function entry(pem: string, index: number): Buffer[] {
  const der = Buffer.from(pem.replace(/-----[^-]+-----/g, ''), 'base64');
  const head = [number(2, 4), ...name(`steward-sandbox-${index}`), number(Date.now(), 8)];
  return [...head, ...name('X.509'), number(der.length, 4), der];
}

function number(value: number, bytes: number): Buffer {
  return Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
}

function name(text: string): Buffer[] {
  return [number(text.length, 2), Buffer.from(text)];
}
