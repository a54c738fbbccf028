import { parse } from 'dotenv';
import { SetupError } from '../domain/setup-error.ts';
import { isOwnVariable, namesSecret } from './secret-shapes.ts';
import { readTextFile } from './text-file.ts';

/**
 * The variables of a `.env`. No message repeats a value.
 * The file may serve another program too, so only secrets and `used` variables must be plain.
 */
export async function readDotenv(file: string, used: readonly string[]): Promise<Record<string, string>> {
  const text = (await readTextFile(file)) ?? '';
  const lines = text.split('\n').map((line) => line.trim());
  const variables = parse(text);
  const refusal = (index: number, message: string): SetupError =>
    new SetupError('settings', `${file}:${index + 1}: ${message}`);

  const starts = new Map(
    lines.flatMap((line, index) => Object.keys(parse(line)).map((name) => [name, index])),
  );
  for (const [name, value] of Object.entries(variables)) {
    const index = starts.get(name) ?? lines.findIndex((line) => line.includes(name));
    const matters = isOwnVariable(name) || used.includes(name) || /key|secret|token|passw/i.test(name);
    const line = lines[index] ?? '';
    const slip = swallowedIn(name, value) ?? (matters ? findDotenvSlip(value, line) : undefined);
    if (slip) throw refusal(index, `${name} ${slip}`);
  }

  // The parser skips what it does not understand, which may be a secret or the second half of one.
  const known = new Set(starts.values());
  for (const [name, value] of Object.entries(variables)) {
    const start = starts.get(name) ?? 0;
    const isLong = !Object.values(parse(lines[start] ?? '')).includes(value);
    for (let more = isLong ? value.split('\n').length - 1 : 0; more > 0; more--) known.add(start + more);
  }
  const stray = lines.findIndex((line, index) => !known.has(index) && !/^(#|$)/.test(line) && !assigns(line));
  if (stray < 0) return variables;
  throw refusal(
    stray,
    'This line is not NAME=value. Correct it, or start it with #. A value of several lines goes in double quotes.',
  );
}

const assigns = (line: string): boolean => Object.keys(parse(line)).length > 0;

/** One variable inside another would be handed to whoever may see the outer one, and never be hidden. */
export function swallowedIn(name: string, value: string): string | undefined {
  const [first = '', ...rest] = value.split('\n');
  // The last line of a PEM key may end in = too, but nothing follows that.
  if (rest.some((line) => /^\s*(#\s*)?(export\s+)?[\w.-]+\s*=\s*[^=\s]|^\s*[A-Z\d]+_\w+\s*[=:]/.test(line))) {
    return 'runs on into the next variable. Close its quote on its own line.';
  }
  const isInside =
    /(GITHUB|GITEA|FEISHU|SLACK|TEMPORAL|STEWARD)_[A-Z\d_]+\s*=/.test(first) ||
    (namesSecret(name) && /[A-Z]_(KEY|TOKEN|SECRET|PASSWORD)\s*=|\s[A-Z][A-Z\d_]+=[^=\s]/.test(first));
  return isInside ? 'has another variable in its value. Give each a line of its own.' : undefined;
}

function findDotenvSlip(value: string, line: string): string | undefined {
  if (/^[“”„‘’«]|[“”’»]$/.test(value)) return 'has curly quotes. Type straight ones ("), or none.';
  if (/\p{Cf}/u.test(value)) return 'has an invisible character, as pasted text often does. Copy it again.';
  const isQuoted = (quote: string): boolean =>
    /^[^=:]*[=:]\s*(.)/.exec(line)?.[1] === quote && line.includes(quote + value.split('\n')[0]);
  if (isQuoted("'")) return undefined;
  // To the parser backticks are quotes, but around one line they are more often a shell's.
  if (/\$[{(A-Za-z_]|`.+`/.test(value) || (isQuoted('`') && line.includes(`\`${value}\``))) {
    return 'names a variable or a command, and none is expanded here. Write the value out, or put it in single quotes if the $ or ` is part of it.';
  }
  if (isQuoted('"') || isQuoted('`')) return undefined;
  if (/^["'`]|^[^"'`]*["'`]$/.test(value)) {
    return 'has a quote without its partner, or text after the closing quote. Put one pair of quotes around the whole value.';
  }
  if (line.includes(value ? `${value}#` : '=#')) {
    return 'is cut at a #, which starts a comment. Put quotes around the value, or a space before a comment.';
  }
  return undefined;
}
