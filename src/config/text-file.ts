import { readFile } from 'node:fs/promises';
import { SetupError } from '../domain/setup-error.ts';

/** The text of a file that the operator wrote, or nothing if there is no such file. */
export async function readTextFile(file: string): Promise<string | undefined> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const code = error instanceof Error && 'code' in error ? String(error.code) : String(error);
    if (code === 'ENOENT') return undefined;
    throw new SetupError(
      'settings',
      code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
        ? `${file} is not UTF-8 text. Save it again as UTF-8.`
        : `${file} cannot be read (${code}). Check that it is a file which this account may read.`,
    );
  }
}
