import { withoutTerminalCodes } from '../intake/terminal-codes.ts';

/** Control characters but for tab and line feed, and the marks that make a line read in another order. */
const unprintable = /[^\P{Cc}\t\n]|[\u202A-\u202E\u2066-\u2069]/gu;

/** Text that can neither move the cursor nor command the terminal. All output passes through here. */
export function printable(text: string): string {
  return withoutTerminalCodes(text).replace(unprintable, '');
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** JSON keeps the text whole, as escapes. */
export function printJson(value: unknown, indent = 2): void {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  process.stdout.write(`${JSON.stringify(value, null, indent).replace(unprintable, escaped)}\n`);
}

/** Prints a record as JSON, or else as text. */
export function printRecord<Value>(
  { json }: { json?: boolean },
  value: Value,
  text: (value: Value) => string,
): void {
  if (json) printJson(value);
  else print(text(value));
}

const clearLine = '\r\x1b[K';

/** In a terminal, says what is going on and for how long, until it is over. */
export async function withProgress<Result>(doing: string, work: () => Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return work();
  const began = Date.now();
  const timer = setInterval(() => {
    process.stderr.write(`${clearLine}${doing}… ${Math.round((Date.now() - began) / 1000)}s`);
  }, 250);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    process.stderr.write(clearLine);
  }
}

/** For a command whose work waits while Steward is paused. */
export function printDone({ paused }: { paused: boolean }, text: string): void {
  print(text);
  if (paused) print('Steward is paused, so that waits for `steward resume`.');
}
