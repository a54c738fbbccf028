import { readFile } from 'node:fs/promises';
import { SetupError } from '../domain/setup-error.ts';

/** The text of a file that the operator wrote, or nothing if there is no such file. */
export async function readTextFile(file: string): Promise<string | undefined> {
  const bytes = await readFile(file).catch((error: unknown) => {
    const code = error instanceof Error && 'code' in error ? String(error.code) : String(error);
    if (code === 'ENOENT') return undefined;
    const fix = 'Check that it is a file which this account may read.';
    throw new SetupError('settings', `${file} cannot be read (${code}). ${fix}`);
  });
  return bytes && decodeText(file, bytes);
}

export function decodeText(file: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new SetupError('settings', `${file} is not UTF-8 text. Save it again as UTF-8.`);
  }
}
