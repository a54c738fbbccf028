import type { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { searchWords } from '../../intake/search-words.ts';
import type { SearchHit } from '../../platforms/forge-tools.ts';
import { SourceError } from '../../platforms/source-error.ts';
import type { FoundThread } from '../../prompts/facts.ts';
import { searchText } from '../../prompts/search.ts';
import type { ToolAnswer } from '../../runner/control-api.ts';
import type { searchTool } from '../../runner/forge-tools.ts';
import { standingOf } from '../access/standings.ts';
import type { RepositoryContext } from '../context.ts';
import { redacted } from '../redact.ts';
import { conversationAt } from './read-conversation.ts';

const mostWords = 12;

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
    if (!(error instanceof SourceError)) throw error;
    return {
      refused: true,
      text: `Nothing was searched, so go on without it: ${repo.redact(error.message)}`,
    };
  }
}

/** A search shows no words that `read` would withhold. Only a thread that has changed since the request can have any. */
async function asReadable(repo: RepositoryContext, hit: SearchHit, request: Trigger): Promise<FoundThread> {
  const { thread, isPull, labels, body, updatedAt } = hit;
  const { policy } = await repo.policy(repo.ledger.db);
  const standing = await standingOf(repo, thread.author, policy).catch(() => undefined);
  const found = { thread, isPull, labels, standing };
  if (Date.parse(updatedAt) < Date.parse(request.at)) return { ...found, opening: body };
  const now = await conversationAt(repo, thread.id, request).catch(() => undefined);
  // The index may be behind, so the words are those that were just checked. The title is their first line.
  const opening = now?.remarks[0]?.text?.replace(/^.*\n*/, '');
  return { ...found, thread: now?.thread ?? thread, opening };
}
