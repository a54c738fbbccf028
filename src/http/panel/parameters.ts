import type { Context } from 'hono';
import { type PageRequest, Refusal } from '../../app/queries/index.ts';
import { oneLine } from '../../domain/markdown.ts';

const rowsShown = 50;

export function wholeNumber(name: string, written: string): number {
  if (/^\d{1,15}$/.test(written)) return Number(written);
  throw new Refusal('invalid', `"${name}" must be a whole number, not "${oneLine(written, 40)}".`);
}

export function numberIn({ req }: Context, name: string): number | undefined {
  const written = req.query(name);
  return written === undefined ? undefined : wholeNumber(name, written);
}

export function choiceIn<Choice extends string>(
  { req }: Context,
  name: string,
  choices: readonly Choice[],
): Choice | undefined {
  const written = req.query(name);
  const choice = choices.find((known) => known === written);
  if (choice || written === undefined) return choice;
  throw new Refusal('invalid', `"${name}" must be one of: ${choices.join(', ')}.`);
}

export const pageIn = (c: Context): PageRequest => ({ limit: rowsShown, before: numberIn(c, 'before') });
