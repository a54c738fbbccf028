import { z } from 'zod';
import { created, invalid, ok, refuse } from '../http/answer.ts';
import { bodyText, type Call, type Routes } from '../http/call.ts';
import { page, shown, sorted, updatedSince } from '../http/lists.ts';
import { userJson, userOrGhostJson } from '../json/accounts.ts';
import { commentJson, commentsOn, eventJson, issueJson } from '../json/issues.ts';
import { reviewJson } from '../json/pulls.ts';
import { openPulls, setHead } from '../state/pulls.ts';
import { isPull, sameName } from '../state/records.ts';
import type { Comment, PullThread, Review, Thread, ThreadEvent } from '../state/records.ts';
import { closeThread, editBody, openThread, recordEvent, setAssignees, setLabels } from '../state/threads.ts';
import { labelNames } from './triage.ts';

export const titleText = z.string().trim().min(1).max(256, 'title is too long (maximum is 256 characters)');

export const threadChanges = z.object({
  title: titleText.optional(),
  body: bodyText.nullish(),
  state: z.enum(['open', 'closed']).optional(),
  state_reason: z.enum(['completed', 'not_planned', 'duplicate', 'reopened']).nullish(),
});

const issueChanges = threadChanges.extend({
  labels: labelNames.optional(),
  assignee: z.string().nullish(),
  assignees: z.array(z.string()).optional(),
});

export function inState({ query: { state = 'open' } }: Call, thread: Thread) {
  return !thread.gone && (state === 'all' || state === (thread.closed ? 'closed' : 'open'));
}

function catchUpToReopen(thread: PullThread) {
  const { head, base, merge } = thread.pull;
  const [headSha, baseSha] = [
    head.repository.branches.get(head.ref),
    thread.repository.branches.get(base.ref),
  ];
  const rival = openPulls(thread.repository).some(
    ({ pull }) =>
      pull.head.repository === head.repository && pull.head.ref === head.ref && pull.base.ref === base.ref,
  );
  if (merge || rival || !headSha || !baseSha) {
    invalid('PullRequest', { field: 'state', message: 'state cannot be changed.' });
  }
  if (head.repository.git.mergeBase(head.sha, headSha) !== head.sha) {
    const message = `state cannot be changed. The ${head.ref} branch was force-pushed or recreated.`;
    invalid('PullRequest', { field: 'state', message });
  }
  base.sha = baseSha;
  setHead(thread, headSha);
}

export function changeThread(call: Call, thread: Thread, changes: z.infer<typeof threadChanges>) {
  const { title, body, state } = changes;
  call.require(title === undefined && body === undefined ? 'triage' : 'write', thread.author);
  if (state === 'open' && thread.closed) {
    if (isPull(thread)) catchUpToReopen(thread);
    thread.closed = undefined;
    recordEvent(thread, 'reopened', call.actor);
  }
  if (title !== undefined && title !== thread.title) {
    recordEvent(thread, 'renamed', call.actor, { rename: { from: thread.title, to: title } });
    thread.title = title;
  }
  if (body !== undefined) editBody(thread, call.actor, body || null);
  if (state === 'closed') closeThread(thread, call.actor, changes.state_reason ?? undefined);
}

/** Without the permission, labels and assignees are dropped silently. */
function triage(call: Call, thread: Thread, { labels, assignee, assignees }: z.infer<typeof issueChanges>) {
  if (!call.repository.allows(call.actor, 'triage')) return;
  if (labels) setLabels(thread, call.actor, labels);
  if (assignees || assignee !== undefined) setAssignees(thread, call.actor, assignees ?? [assignee ?? '']);
}

function timelineJson(item: ThreadEvent | Comment | Review) {
  if ('event' in item) return eventJson(item);
  const user = userOrGhostJson(item.thread.repository.world, item.author);
  if (item.kind === 'comment') return { ...commentJson(item), event: 'commented', user, actor: user };
  return { ...reviewJson(item), event: 'reviewed', state: item.state.toLowerCase(), user };
}

export const issueRoutes: Routes = {
  'GET /repos/{owner}/{repo}/issues': (call) => {
    const { creator, assignee, labels, sort, direction = 'desc' } = call.query;
    const wanted = labels ? labels.split(',') : [];
    const threads = shown(call, call.repository.threads)
      .filter((thread) => inState(call, thread))
      .filter((thread) => !creator || sameName(thread.author.login, creator))
      .filter((thread) => !assignee || thread.assignees.some(({ login }) => sameName(login, assignee)))
      .filter((thread) => wanted.every((label) => thread.labels.some(({ name }) => sameName(name, label))));
    return page(call, sorted(updatedSince(call, threads), sort, direction), issueJson);
  },

  'POST /repos/{owner}/{repo}/issues': (call) => {
    if (!call.repository.settings.has_issues) refuse(410, 'Issues are disabled for this repo');
    const input = call.input('Issue', issueChanges.extend({ title: titleText }));
    const thread = openThread(call.repository, call.actor, input.title, input.body);
    triage(call, thread, input);
    return created(issueJson(thread));
  },

  'GET /repos/{owner}/{repo}/issues/{issue_number}': ({ thread }) => ok(issueJson(thread)),

  'PATCH /repos/{owner}/{repo}/issues/{issue_number}': (call) => {
    const { thread } = call;
    const input = call.input('Issue', issueChanges);
    changeThread(call, thread, input);
    triage(call, thread, input);
    return ok(issueJson(thread));
  },

  'GET /repos/{owner}/{repo}/issues/events': (call) => {
    const events = shown(call, call.repository.events).filter((event) => !event.source);
    return page(call, events.reverse(), (event) => ({
      ...eventJson(event),
      actor: userJson(call.world, event.actor),
      issue: issueJson(event.thread),
    }));
  },

  'GET /repos/{owner}/{repo}/issues/{issue_number}/events': (call) => {
    const { thread, repository } = call;
    const events = repository.events.filter((event) => event.thread === thread && !event.source);
    return page(call, shown(call, events), eventJson);
  },

  'GET /repos/{owner}/{repo}/issues/{issue_number}/timeline': (call) => {
    const { thread, repository } = call;
    const items = [
      ...commentsOn(thread),
      ...repository.events.filter((event) => event.thread === thread),
      ...repository.reviews.filter((review) => review.thread === thread && review.state !== 'PENDING'),
    ];
    return page(call, sorted(shown(call, items)), timelineJson);
  },
};
