import type { Thread } from '../../../domain/thread.ts';
import type { Trigger } from '../../../domain/trigger.ts';
import type { Db } from '../../../ledger/database.ts';
import type { EvalRow } from '../../../ledger/evals.ts';
import { readStateChanges } from '../../../ledger/history.ts';
import { findTrigger } from '../../../ledger/triggers.ts';
import { SourceError } from '../../../platforms/source-error.ts';
import type { Discussion, Post } from '../../../platforms/source.ts';

/** A discussion as an Eval found it, as far as the ledger can tell. One that began later is `gone`. */
export async function rewindDiscussion(db: Db, today: Discussion, judged: EvalRow): Promise<Discussion> {
  const isOwnThread = today.thread.id === judged.thread;
  const request = today.posts.findIndex(({ id }) => id === judged.trigger);
  const certain = isOwnThread ? Math.max(request, 0) : -1;
  // Stamps are whole seconds, and Steward's answer to the message may have the very second of its Eval.
  const earlier = today.posts.filter(
    ({ at, own }, index) => index <= certain || Date.parse(at) + (own ? 1000 : 0) <= judged.at,
  );
  if (earlier.length === 0 && !isOwnThread)
    throw new SourceError('There is no such thread.', { kind: 'gone' });

  const posts = await Promise.all(earlier.map((post) => asWritten(db, post, judged.at)));
  const [opening] = posts;
  const title = opening && opening !== earlier[0] ? (opening.text.split('\n')[0] ?? '') : today.thread.title;
  const triaged = isOwnThread && judged.body?.kind === 'triage' ? judged.body.triage.labels : [];
  return {
    thread: { ...(await threadAsItWas(db, today.thread, judged.at)), title },
    posts,
    labels: today.labels?.filter((label) => !triaged.includes(label)),
    related: today.related,
  };
}

/** One that was edited since has the text that the ledger recorded, if it still has that. */
async function asWritten(db: Db, post: Post, time: number): Promise<Post> {
  const edits = [post.edit, ...(post.earlierEdits ?? [])];
  if (!edits.some((edit) => edit && Date.parse(edit.at) + 1000 > time)) return post;
  const row = await findTrigger(db, post.id);
  if (row?.body.kind !== 'message' || row.is_expired) return post;
  return { ...post, text: row.body.text, edit: undefined, earlierEdits: [] };
}

type ThreadState = NonNullable<Thread['pull']>['state'];

async function threadAsItWas(db: Db, thread: Thread, time: number): Promise<Thread> {
  const changes = (await readStateChanges(db, thread.id)).flatMap(({ body, at }) => {
    const state = stateAfter(body);
    return state ? [{ state, at, isReopening: body.kind === 'thread' && state === 'open' }] : [];
  });
  const [first] = changes;
  if (!first || changes.every(({ at }) => at <= time)) return thread;
  const state = changes.findLast(({ at }) => at <= time)?.state ?? (first.isReopening ? 'closed' : 'open');
  return { ...thread, open: state === 'open', pull: thread.pull && { ...thread.pull, state } };
}

function stateAfter(trigger: Trigger): ThreadState | undefined {
  if (trigger.kind === 'pull') return trigger.state;
  if (trigger.kind !== 'thread') return undefined;
  return trigger.change === 'closed' ? 'closed' : trigger.change === 'reopened' ? 'open' : undefined;
}
