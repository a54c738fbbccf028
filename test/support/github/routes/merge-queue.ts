import { ok, type Answer } from '../http/answer.ts';
import { ARCHIVED, type Call } from '../http/call.ts';
import { nodeIdOf } from '../json/issues.ts';
import { leaveQueue, openPulls } from '../state/pulls.ts';
import { hasQueue } from '../state/rules.ts';
import { recordEvent } from '../state/threads.ts';

/** Answers `enqueuePullRequest` and `dequeuePullRequest`. A refusal comes with status 200. */
export function changeQueue(call: Call, mutation: string, id?: string, head?: string): Answer {
  const refusal = (type: string, message: string) =>
    ok({ data: { [mutation]: null }, errors: [{ type, path: [mutation], message }] });
  const thread = call.visibleRepositories.flatMap(openPulls).find((open) => nodeIdOf(open) === id);
  if (!thread) return refusal('NOT_FOUND', `Could not resolve to a node with the global id of '${id}'`);
  const { repository, pull } = thread;
  if (repository.settings.archived) return refusal('UNPROCESSABLE', ARCHIVED);
  if (!repository.allows(call.actor, 'write') || call.incoming.covers?.(repository) === false)
    return refusal('FORBIDDEN', 'Resource not accessible');

  if (mutation === 'dequeuePullRequest') {
    if (!pull.queued) return refusal('UNPROCESSABLE', 'Pull request is not in the queue');
    leaveQueue(thread, call.actor);
  } else {
    if (!hasQueue(repository, pull.base.ref)) return refusal('UNPROCESSABLE', 'No merge queue found');
    if (pull.queued) return refusal('UNPROCESSABLE', 'Pull request is already in the queue');
    if (pull.draft) return refusal('UNPROCESSABLE', 'Pull request is in draft');
    if (head && head !== pull.head.sha) return refusal('UNPROCESSABLE', 'Head sha does not match');
    pull.queued = true;
    recordEvent(thread, 'added_to_merge_queue', call.actor);
  }
  return ok({ data: { [mutation]: { mergeQueueEntry: { id: `MQE_${pull.id}` } } } });
}
