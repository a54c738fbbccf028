import type { PullRequest, ThreadId } from '../../domain/thread.ts';
import { SourceError } from '../../platforms/source-error.ts';
import type { PullState } from '../../prompts/facts.ts';
import type { RepositoryContext } from '../context.ts';
import { redacted } from '../redact.ts';

/** A fork's head as it stood at the request. What its author has pushed since is not what was asked about. */
export interface PinnedHead {
  readonly thread: ThreadId;
  readonly head: string;
}

/** The posts are worth reading without these, so a part that cannot be had only says why. */
export async function pullStateForReader(
  { forge, redact }: RepositoryContext,
  { thread, head: newest }: PullRequest,
  pinned: PinnedHead | undefined,
): Promise<PullState> {
  const head = pinned?.thread === thread ? pinned.head : newest;
  const moved = { unread: 'The fork has moved since the request. Your clone has it as it stood then.' };
  const [ci, diff] = await Promise.all([
    forge.ciOf(head).catch(whyUnread),
    head === newest ? forge.diff(thread).catch(whyUnread) : moved,
  ]);
  return redacted({ head, ci, diff }, redact);
}

function whyUnread(error: unknown): { unread: string } {
  if (error instanceof SourceError) return { unread: error.message };
  throw error;
}
