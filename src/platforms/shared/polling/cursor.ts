import { createHash } from 'node:crypto';
import { z } from 'zod';

/** For how many seconds after its stamp an item may still turn up in a list. */
export const overlap = 120;

const position = z.object({
  since: z.number(),
  /** The stamps of the item versions already read within the overlap, by fingerprint. */
  seen: z.record(z.string(), z.number()),
  catchUp: z.object({ began: z.number(), since: z.number(), page: z.number() }).optional(),
});
export type Position = z.infer<typeof position>;

/** What is kept of an open pull request, or the default branch, for as long as it is watched. */
const followed = z.object({
  reopenings: z.number(),
  /** The fingerprints of the failed runs that were told last. */
  told: z.array(z.string()),
  /** Some check had not passed, perhaps one that the token may not read. */
  unstable: z.boolean().optional(),
});
export type Followed = z.infer<typeof followed>;

const numbers = z.array(z.number());
const agenda = z.object({
  tick: z.number(),
  /** The watched threads, next first. */
  rotation: numbers,
  /** Threads that changed lately, each with the time after which nothing more can turn up late. */
  recent: z.array(z.tuple([z.number(), z.number()])),
  /** Threads with something under way, such as CI. */
  unsettled: numbers,
  /** Threads whose last read failed. */
  failing: numbers,
  locked: numbers,
  followed: z.array(z.tuple([z.number(), followed])).optional(),
});
export type PollAgenda = z.infer<typeof agenda>;

const cursorSchema = z.object({
  /** The second of the first start, by the forge's clock. */
  start: z.number(),
  /** Triggers that bear that second's stamp but came before the start. */
  history: z.array(z.string()),
  /** The repository's `owner/name` at the last poll. */
  name: z.string(),
  /** When the last reading of the lists began. */
  readAt: z.number().optional(),
  /** When each of these issues was transferred here, for as long as its older comments can be listed. */
  arrivals: z.array(z.tuple([z.number(), z.number()])).optional(),
  issues: position,
  pulls: position,
  comments: position,
  agenda,
});
export type ForgeCursor = z.infer<typeof cursorSchema>;

export function firstCursor(start: number, name: string): ForgeCursor {
  const from = { since: start - 1, seen: {} };
  const nothing = { tick: 0, rotation: [], recent: [], unsettled: [], failing: [], locked: [] };
  return { start, name, history: [], issues: from, pulls: from, comments: from, agenda: nothing };
}

export function parseCursor(stored: string): ForgeCursor {
  return cursorSchema.parse(JSON.parse(stored));
}

export function fingerprint(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 10);
}
