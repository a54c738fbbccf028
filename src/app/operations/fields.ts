// What the inputs and outputs of several operations have in common.
import { z } from 'zod';
import { longestText } from '../commands/operator.ts';
import type { Page } from '../queries/paging.ts';

export const largestPage = 1000;
export const usualPage = 50;

/** Spread into the input of a list, which is then a `PageRequest`. */
export const pageFields = {
  limit: z.int().min(1).max(largestPage).default(usualPage).describe('How many to give.'),
  before: z.int().min(0).optional().describe('The `next` of the page before.'),
};

export function pageSchema<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({
    items: z.array(item).describe('Newest first.'),
    next: z.int().nullable().describe('Give it as `before` for the next page. Null on the last.'),
  });
}

/** Give it to `repositoriesFor`. */
export const repositoryField = z
  .string()
  .optional()
  .describe('Only that repository, or those that match a pattern such as `acme/lib-*`.');

export const ticketField = z.string().describe('`T-12`, or its thread as a URL or as `acme/docs#7`.');

export const time = z.string().meta({ format: 'date-time' });

/** One of a set of words that later releases add to, so a client is promised only a string. */
export function openEnum<Word extends string>(): z.ZodType<Word> {
  return z.custom<Word>((value) => typeof value === 'string').meta({ type: 'string' });
}

/** Those of `Usage`. */
export const usageFields = {
  cost: z.number().nullable().describe('US dollars, of the requests whose price is known.'),
  tokens: z.object({ input: z.int(), output: z.int(), cacheRead: z.int(), cacheWrite: z.int() }).nullable(),
  requests: z.int(),
  unpricedRequests: z.int(),
  estimatedRequests: z.int(),
};

/** The use case checks its length, so that every face refuses it in the same words. */
export const textField = z.string().meta({ maxLength: longestText, description: 'Markdown or plain text.' });

export const pausedField = z
  .boolean()
  .describe('Steward is paused, so what was asked waits until it resumes.');
