import { isIP } from 'node:net';
import { distance } from 'fastest-levenshtein';
import ms from 'ms';
import { z } from 'zod';
import { namesSecret } from './secret-shapes.ts';
import { lacksSpaceAfterColon, spaceAfterColon } from './yaml-slips.ts';

// The kinds of value that settings have. Each message continues a sentence that starts with the setting's name.

/** Compiling a parser for each section pays off only over many parses. */
export const parsedOnce = { jitless: true };

export const quoted = (value: unknown): string => JSON.stringify(String(value).slice(0, 60));

export function refuse(context: z.RefinementCtx, message: string, path: PropertyKey[] = []): never {
  context.addIssue({ code: 'custom', message, path });
  return z.NEVER;
}

export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape);
  const fields: z.ZodType<z.output<z.ZodObject<Shape>>> = z.object(shape, {
    error: ({ input }) =>
      typeof input === 'string' && lacksSpaceAfterColon(input)
        ? `is read as one value. ${spaceAfterColon}`
        : `must hold settings, each as "key: value" on a line of its own: ${keys.join(', ')}.`,
  });
  return z.preprocess((input, context) => {
    const given = typeof input === 'object' && !Array.isArray(input) ? Object.keys(input ?? {}) : [];
    const unknown = given.find((key) => !keys.includes(key));
    if (unknown === undefined) return input ?? {};
    const fix = fixForKey(unknown, keys);
    context.addIssue({ code: 'unrecognized_keys', keys: [unknown], message: `is not a setting. ${fix}` });
    return z.NEVER;
  }, fields);
}

function fixForKey(unknown: string, keys: readonly string[]): string {
  if (lacksSpaceAfterColon(unknown)) return spaceAfterColon;
  if (/^\d+$| .* /.test(unknown)) {
    return 'Between { and }, a comma ends a value. Put quotes around text, and write a number without commas.';
  }
  if (namesSecret(unknown)) return 'Secrets go in the environment or in .env, never in this file.';
  return suggestion(unknown, keys);
}

/** A no-break space, as pasted text has, is a space: in a command it would silently join two words. */
const plainSpaces = z.overwrite<string>((written) => written.replaceAll('\u00A0', ' '));
const trimmed = z.trim();

/** Each method of a schema copies it, and every command builds some hundred of these, so it calls few. */
export function text(expected: string): z.ZodString {
  return z
    .string({
      error: ({ input }) => {
        if (input === undefined) return `is missing. Give ${expected}.`;
        if (typeof input === 'object') {
          return `must be ${expected}, not a list or a section. Put quotes around text that has [ ] { } or : in it.`;
        }
        return `has a value that YAML reads as ${JSON.stringify(input)}. Put it in quotes.`;
      },
    })
    .check(plainSpaces, trimmed, z.minLength(1, `is empty. Give ${expected}.`))
    .register(z.globalRegistry, { description: `Give ${expected}.` });
}

/** Text that `read` understands. */
export function parsed<T>(expected: string, read: (written: string) => T | undefined): z.ZodType<T> {
  return text(expected).transform(
    (written, context) => read(written) ?? refuse(context, `cannot be ${quoted(written)}. Give ${expected}.`),
  );
}

export function list<T>(item: z.ZodType<T>, missing?: string): z.ZodType<T[]> {
  return z.preprocess(
    (input, context) => {
      if (input === undefined) return input;
      const items: unknown[] = [input].flat();
      const empty = items.indexOf(undefined);
      return empty < 0
        ? items
        : refuse(context, 'has an empty item. Fill it in, or remove its dash.', [empty]);
    },
    z.array(item, { error: `is missing. ${missing}` }),
  );
}

export function set(item: z.ZodType<string>, missing?: string): z.ZodType<string[]> {
  return list(item, missing).transform((items) => [...new Set(items)]);
}

export function oneOf<const Choice extends string>(...choices: Choice[]): z.ZodType<Choice> {
  const fix = (written: string): string =>
    z.stringbool().safeParse(written).success
      ? `It is not a switch. Use one of: ${choices.join(', ')}.`
      : suggestion(written, choices);
  return scalarAsText(
    text(`one of ${choices.join(', ')}`).transform(
      (written, context) =>
        choices.find((choice) => choice === written.toLowerCase()) ??
        refuse(context, `cannot be ${quoted(written)}. ${fix(written)}`),
    ),
  ).meta({ enum: choices });
}

/** Much of the world writes two thousand as 2.000, and the rest as 2,000. */
export const ambiguousNumber = /^\$?[1-9]\d{0,2}[.,]\d{3}(?!\d)/;

function unambiguous<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((input, context) => {
    const [number] = (typeof input === 'string' && ambiguousNumber.exec(input)) || [];
    if (number === undefined) return input;
    const readings = `${number.replace(/[$.,]/g, '')} or ${Number(number.replace('$', '').replace(',', '.'))}`;
    return refuse(
      context,
      `is ambiguous: ${quoted(input)} could be ${readings}. Write it without a separator of thousands.`,
    );
  }, scalarAsText(schema));
}

/** For values whose meaning does not hang on how YAML spells them: `True`, `2.50`. */
export function scalarAsText<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess(
    (input) => (typeof input === 'number' || typeof input === 'boolean' ? String(input) : input),
    schema,
  );
}

export const flag = scalarAsText(
  parsed('true or false', (written) => z.stringbool().safeParse(written).data),
).meta({ type: 'boolean' });

export function count(least: number, most = 1e9): z.ZodType<number> {
  const range = most === 1e9 ? `${least} or more` : `from ${least} to ${most}`;
  return unambiguous(
    parsed(`a whole number, ${range}`, (written) =>
      /^\d+$/.test(written) && +written >= least && +written <= most ? +written : undefined,
    ),
  ).meta({ type: 'integer', minimum: least, maximum: most });
}

export const port = count(1, 65535);

export const host = parsed('an IP address of this machine, or 0.0.0.0 for all', (written) =>
  written.toLowerCase() === 'localhost' ? '127.0.0.1' : isIP(written) ? written : undefined,
).default('127.0.0.1');

export const costCap = unambiguous(
  parsed('an amount of US dollars above 0, such as 2.50, or none', (written) => {
    if (written.toLowerCase() === 'none') return 'none';
    const amount = Number(/^\$?(\d+(?:\.\d+)?)$/.exec(written)?.[1]);
    return amount > 0 ? amount : undefined;
  }),
);

const hasUnit = (written: string): written is ms.StringValue => /^[\d.]+ *[a-z]+$/i.test(written);

/** In milliseconds. The default ceiling is what a Node timer can hold. */
export function duration({ least = 1, most = ms('24d') } = {}): z.ZodType<number> {
  const expected = 'a duration with one unit, such as 30s, 10m, 2h or 14d';
  return unambiguous(
    text(expected).transform((written, context) => {
      const months = /^([\d.]+) *M$/.exec(written)?.[1];
      if (months !== undefined && most > ms('31d')) {
        const fix = `Write ${months}m for minutes, or ${Number(months) * 30}d for months.`;
        return refuse(context, `is ambiguous: ${quoted(written)} could be minutes or months. ${fix}`);
      }
      const withUnit = written === '0' ? '0s' : written;
      const length = hasUnit(withUnit) ? Math.round(ms(withUnit)) : NaN;
      if (Number.isNaN(length)) return refuse(context, `cannot be ${quoted(written)}. Give ${expected}.`);
      return length >= least && length <= most
        ? length
        : refuse(context, `must be from ${ms(least)} to ${ms(most)}.`);
    }),
  );
}

export const url = parsed('an http or https URL', (written) => {
  const address = URL.parse(written);
  return address && /^https?:$/.test(address.protocol) ? address.href.replace(/\/$/, '') : undefined;
});

/** The fix for a word that is not among `choices`: the one probably meant, or else all of them. */
function suggestion(word: string, choices: readonly string[]): string {
  const [nearest] = choices
    .map((choice) => ({ choice, edits: distance(word.slice(0, 50).toLowerCase(), choice.toLowerCase()) }))
    .filter(({ choice, edits }) => edits <= choice.length / 3 || choice.startsWith(word))
    .sort((a, b) => a.edits - b.edits);
  return nearest ? `Did you mean ${nearest.choice}?` : `Use one of: ${choices.join(', ')}.`;
}
