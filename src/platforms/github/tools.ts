import { z } from 'zod';
import {
  type ForgeTools,
  issuesPerPage,
  longestDiff,
  mostHits,
  type PullDiff,
  type SearchHit,
  type ThreadQuery,
} from '../forge-tools.ts';
import { wellFormed } from '../shared/forge-error.ts';
import { commonTools, labelNames, toHit } from '../shared/forge-tools.ts';
import { onThread } from '../shared/threads.ts';
import type { Client } from './client.ts';
import type { Connection } from './connection.ts';
import { issueSchema } from './payloads.ts';
import { githubRerunner } from './reruns.ts';
import { githubReviewThreads } from './review-threads.ts';

export function githubTools(connection: Connection): ForgeTools {
  const { client } = connection;
  return {
    ...commonTools(connection),
    labels: async () => labelNames(await client.list('labels')),
    search: (query) => search(client, query),
    async openIssues(page) {
      const { items } = await client.page('issues', {
        query: { state: 'open', per_page: issuesPerPage, page },
      });
      return wellFormed(issueSchema, items).map((issue) => toHit(client, issue));
    },
    diff: (thread) => onThread(client, thread, (number) => diff(client, number)),
    reruns: githubRerunner(client),
    reviewThreads: githubReviewThreads(client),
  };
}

const qualifiers = { issues: 'is:issue', pulls: 'is:pull-request' };

/** Some tokens may search only one kind at a time. In quotes, a word is never an operator. */
async function search(client: Client, { words, kind, state }: ThreadQuery): Promise<SearchHit[]> {
  // A search follows no renaming, and another repository may have taken the former name.
  const { full_name: name, html_url: home } = await client.readRepository();
  const lists: SearchHit[][] = [];
  for (const qualifier of kind ? [qualifiers[kind]] : Object.values(qualifiers)) {
    const terms = [`repo:${name}`, qualifier, state && `state:${state}`, ...words.map((word) => `"${word}"`)];
    const query = { q: terms.filter(Boolean).join(' '), per_page: mostHits };
    const { items } = await client.page('/search/issues', { query }, 'items');
    const own = wellFormed(issueSchema, items).filter(({ html_url: url }) => url.startsWith(`${home}/`));
    lists.push(own.map((issue) => toHit(client, issue)));
  }
  // The best of each kind come first.
  const ranked = lists.flatMap((hits) => hits.map((hit, rank) => ({ hit, rank })));
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .slice(0, mostHits)
    .map(({ hit }) => hit);
}

const changedFile = z.object({
  filename: z.string(),
  previous_filename: z.string().optional(),
  status: z.string(),
  patch: z.string().default('[GitHub shows no lines of this file]'),
});
const mostPages = 3;

async function diff(client: Client, number: number): Promise<PullDiff> {
  let [text, pages] = ['', 0];
  for await (const { items, hasNext } of client.pages(`pulls/${number}/files`)) {
    for (const { filename, previous_filename: before = filename, status, patch } of wellFormed(
      changedFile,
      items,
    ))
      text += `diff --git a/${before} b/${filename} (${status})\n${patch}\n`;
    if (text.length > longestDiff || (hasNext && ++pages === mostPages))
      return { text: text.slice(0, longestDiff), isCut: true };
  }
  return { text, isCut: false };
}
