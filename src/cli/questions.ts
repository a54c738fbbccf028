import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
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

/** Gives an empty answer when it is skipped, or when there is no terminal. */
export type AskSecret = (name: string, about: string) => Promise<string>;

/** A flag answers its question. The rest are asked in a terminal; elsewhere only a suggestion can answer. */
export async function withQuestions<T>(
  { input, output }: Terminal,
  gather: (ask: Ask, askSecret: AskSecret) => Promise<T>,
): Promise<T> {
  let hidden = false;
  const echo = new Writable({
    write(chunk: Buffer, _, done) {
      if (!hidden) output.write(chunk);
      done();
    },
  });
  const reader =
    input.isTTY && output.isTTY
      ? createInterface({ input, output: echo, terminal: true, historySize: 0 })
      : undefined;
  const lines = reader?.[Symbol.asyncIterator]();
  async function nextLine(): Promise<string> {
    const line = await lines?.next();
    if (!line || line.done) throw new SetupError('machine', 'Cancelled. Nothing was written.');
    return line.value.trim();
  }

  const ask: Ask = async ({ flag, given, prompt, expected, suggested, read }) => {
    if (given !== undefined || !reader) {
      const value = read((given ?? suggested ?? '').trim());
      if (value !== undefined) return value;
      const fault = given === undefined ? 'is missing' : 'is not understood';
      throw new SetupError('settings', `${flag} ${fault}. Give ${expected}.`);
    }
    hidden = false;
    for (;;) {
      reader.setPrompt(suggested ? `${prompt} [${suggested}] ` : `${prompt} `);
      reader.prompt();
      const value = read((await nextLine()) || (suggested ?? ''));
      if (value !== undefined) return value;
      output.write(`Give ${expected}.\n`);
    }
  };

  const askSecret: AskSecret = async (name, about) => {
    if (!reader) return '';
    hidden = true;
    output.write(`\n${about}\n`);
    for (;;) {
      output.write(`${name}? (not shown; Enter skips it) `);
      const answer = await nextLine().finally(() => output.write('\n'));
      if (/^[!#-&(-~]*$/.test(answer) && !answer.startsWith(`${name}=`)) return answer;
      output.write('Give the value alone, without its name, quotes or spaces.\n');
    }
  };

  try {
    return await gather(ask, askSecret);
  } finally {
    reader?.close();
  }
}

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

/** Only a yes is one. */
export function confirm(prompt: string): Promise<boolean> {
  const read = (answer: string): boolean => /^y(?:es)?$/i.test(answer);
  return withQuestions({ input: process.stdin, output: process.stdout }, (ask) =>
    ask({ flag: '--yes', given: undefined, prompt, expected: 'yes or no', suggested: 'no', read }),
  );
}
