import { createInterface } from 'node:readline';
import { SetupError } from '../domain/setup-error.ts';

export interface Terminal {
  readonly input: NodeJS.ReadableStream & { isTTY?: boolean };
  readonly output: NodeJS.WritableStream & { isTTY?: boolean };
}

interface Question<T> {
  readonly flag: string;
  readonly given: string | undefined;
  readonly prompt: string;
  readonly expected: string;
  readonly suggested?: string;
  readonly read: (answer: string) => T | undefined;
}

export type Ask = <T>(question: Question<T>) => Promise<T>;

/** A flag answers its question. The rest are asked in a terminal; elsewhere only a suggestion can answer. */
export async function withQuestions<T>(
  { input, output }: Terminal,
  gather: (ask: Ask) => Promise<T>,
): Promise<T> {
  const reader = input.isTTY && output.isTTY ? createInterface({ input, output }) : undefined;
  const lines = reader?.[Symbol.asyncIterator]();
  try {
    return await gather(async ({ flag, given, prompt, expected, suggested, read }) => {
      if (given !== undefined || !reader || !lines) {
        const value = read((given ?? suggested ?? '').trim());
        if (value !== undefined) return value;
        const fault = given === undefined ? 'is missing' : 'is not understood';
        throw new SetupError('settings', `${flag} ${fault}. Give ${expected}.`);
      }
      for (;;) {
        reader.setPrompt(suggested ? `${prompt} [${suggested}] ` : `${prompt} `);
        reader.prompt();
        const line = await lines.next();
        if (line.done) throw new SetupError('machine', 'Cancelled. Nothing was written.');
        const value = read(line.value.trim() || (suggested ?? ''));
        if (value !== undefined) return value;
        output.write(`Give ${expected}.\n`);
      }
    });
  } finally {
    reader?.close();
  }
}
