import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import type { ThreadReader, ThreadVisitor } from '../shared/connection.ts';
import { answered, nothingOn, wellFormed } from '../shared/forge-error.ts';
import { type PullPayload, toIso } from '../shared/items.ts';
import { onThread } from '../shared/threads.ts';
import type { Client } from './client.ts';
import { readEdits } from './edit-records.ts';
import { readFeeds } from './feeds.ts';
import { saysIssuesAreOff } from './github-error.ts';
import {
  commentSchema,
  eventSchema,
  inlineSchema,
  issueSchema,
  pullSchema,
  reviewSchema,
} from './payloads.ts';

const crossReference = z.object({
  event: z.literal('cross-referenced'),
  source: z.object({ issue: z.object({ html_url: z.string() }) }),
});

/** The longest that a review which looks complete waits for further inline comments, in milliseconds. */
const longestRest = 5000;

export function githubReader(client: Client, settleTime: number): ThreadReader {
  function list<T>(visitor: ThreadVisitor, schema: z.ZodType<T>, number: number, path: string): Promise<T[]> {
    return client.listParsed((items) => visitor.parse(schema, items, path, number), path, visitor.reading);
  }
  return {
    reviewLag: Math.min(settleTime, longestRest),
    async item({ reading }, number, isPull) {
      const issue = isPull ? undefined : await client.get(issueSchema, `issues/${number}`, reading);
      return issue && !issue.pull_request ? issue : client.get(pullSchema, `pulls/${number}`, reading);
    },
    events: async (visitor, { number }) =>
      (await list(visitor, eventSchema, number, `issues/${number}/events`)).sort((a, b) => a.id - b.id),
    async comments(visitor, number, since) {
      const query = since === undefined ? undefined : { since: toIso(since) };
      return client.listParsed(
        (items) => visitor.parse(commentSchema, items, 'issues/comments', number),
        `issues/${number}/comments`,
        { ...visitor.reading, query },
      );
    },
    reviews: async (visitor, { number }) => ({
      reviews: await list(visitor, reviewSchema, number, `pulls/${number}/reviews`),
      inlines: await list(visitor, inlineSchema, number, `pulls/${number}/comments`),
    }),
    async referrers({ number }) {
      const references = await client
        .listParsed((items) => wellFormed(crossReference, items), `issues/${number}/timeline`)
        .catch(nothingOn(403, 404));
      return (references ?? []).map(({ source }) => source.issue.html_url);
    },
    edits: (texts, signal) => readEdits(client, texts, signal),
    feeds: (context, cursor) => readFeeds(client, context, cursor),
    areIssuesOff: (error) => answered(error, 410) && saysIssuesAreOff(error.message),
  };
}

export function readPull(client: Client, thread: ThreadId): Promise<PullPayload> {
  return onThread(client, thread, (number) => client.get(pullSchema, `pulls/${number}`, { fresh: true }));
}
