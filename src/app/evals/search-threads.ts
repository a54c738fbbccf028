import type { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { searchWords } from '../../intake/search-words.ts';
import type { SearchHit } from '../../platforms/forge-tools.ts';
import { SourceError } from '../../platforms/source-error.ts';
import type { FoundThread } from '../../prompts/facts.ts';
import { issueListText, searchText } from '../../prompts/search.ts';
import type { ToolAnswer } from '../../runner/control-api.ts';
import type { searchTool, workerSearchTool } from '../../runner/forge-tools.ts';
import { lookUpStanding } from '../access/standings.ts';
import type { RepositoryContext } from '../context.ts';
import { redacted } from '../redact.ts';
import { conversationAt } from './read-conversation.ts';

const mostWords = 12;
const enoughIssues = 20;
const pagesAtOnce = 10;

/** The `search` tool, for the router and the worker alike. The reader's own threads are no news, and are left out. */
export async function searchThreads(
  repo: RepositoryContext,
  { query, kind, state }: z.infer<typeof searchTool.input>,
  { request, own }: { request: Trigger; own: readonly ThreadId[] },
): Promise<ToolAnswer> {
  const words = searchWords(query);
  if (words.length === 0 || words.length > mostWords)
    return { refused: true, text: `Give 1 to ${mostWords} plain words. A thread must hold them all.` };
  try {
    const hits = redacted(await repo.forge.search({ words, kind, state }), repo.redact);
    const found: FoundThread[] = [];
    for (const hit of hits)
      if (!own.includes(hit.thread.id)) found.push(await asReadable(repo, hit, request));
    return { refused: false, text: searchText(found) };
  } catch (error) {
    return notSearched(repo, error);
  }
}

/** The worker's `search` without a query. A label moves no issue to another page, so it can label as it goes. */
export async function listIssues(
  repo: RepositoryContext,
  { kind, state, unlabelled, page: first = 1 }: z.infer<typeof workerSearchTool.input>,
  request: Trigger,
): Promise<ToolAnswer> {
  if (kind === 'pulls' || state === 'closed')
    return { refused: true, text: 'Only open issues can be listed. Give a query to find others.' };
  try {
    const found: FoundThread[] = [];
    let page = first;
    for (; found.length < enoughIssues && page < first + pagesAtOnce; page++) {
      const hits = redacted(await repo.forge.openIssues(page), repo.redact);
      if (hits.length === 0) return { refused: false, text: issueListText(found, undefined) };
      for (const hit of hits)
        if (!hit.isPull && !(unlabelled && hit.labels.length > 0))
          found.push(await asReadable(repo, hit, request));
    }
    return { refused: false, text: issueListText(found, page) };
  } catch (error) {
    return notSearched(repo, error);
  }
}

function notSearched({ redact }: RepositoryContext, error: unknown): ToolAnswer {
  if (!(error instanceof SourceError)) throw error;
  return { refused: true, text: `Nothing was searched, so go on without it: ${redact(error.message)}` };
}

/** A search shows no words that `read` would withhold. Only a thread that has changed since the request can have any. */
async function asReadable(repo: RepositoryContext, hit: SearchHit, request: Trigger): Promise<FoundThread> {
  const { thread, isPull, labels, body, updatedAt } = hit;
  const { policy } = await repo.policy(repo.ledger.db);
  const standing = await lookUpStanding(repo, thread.author, policy).catch(() => undefined);
  const found = { thread, isPull, labels, standing };
  if (Date.parse(updatedAt) < Date.parse(request.at)) return { ...found, opening: body };
  const now = await conversationAt(repo, thread.id, request).catch(() => undefined);
  // The index may be behind, so the words are those that were just checked. The title is their first line.
  const opening = now?.remarks[0]?.text?.replace(/^.*\n*/, '');
  return { ...found, thread: now?.thread ?? thread, opening };
}
