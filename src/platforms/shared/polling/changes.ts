import type { Thread } from '../../../domain/thread.ts';
import type { ThreadChange } from '../../../domain/trigger.ts';
import {
  baseEvents,
  type Issue,
  type PullPayload,
  type ReviewPayload,
  toIso,
  toPullRequest,
} from '../items.ts';
import type { ForgePoll, Visited } from './forge-poll.ts';

interface StateChange {
  /** Tells this closing or reopening from the thread's others. */
  readonly id: string;
  readonly at: number;
}

/** How the thread came to be open or closed. Nothing if it was always open, or if its events disagree for now. */
function lastTurn(context: ForgePoll, { item, events }: Visited): StateChange | undefined {
  const turns = events.filter(({ event }) => event === 'closed' || event === 'reopened');
  const reopenings = turns.filter(({ event }) => event === 'reopened').length;
  const last = turns.at(-1);
  const reopened = last?.event === 'reopened' ? last.created_at : 0;
  const closed = item.closed_at ?? item.updated_at;
  if (item.state === 'open' && reopened) return { id: `reopened:${reopenings}`, at: reopened };
  if (item.state === 'closed' && reopened < closed) return { id: `closed:${reopenings}`, at: closed };
  if (last && context.mayLag(item.updated_at)) context.unsettled.add(item.number);
  return undefined;
}

export async function readIssueState(
  context: ForgePoll,
  { item: issue, events }: Visited<Issue>,
): Promise<void> {
  const turn = lastTurn(context, { item: issue, events });
  if (!turn || turn.at < context.start) return;
  await addChange(context, threadRef(context, issue), issue.state === 'open' ? 'reopened' : 'closed', turn);
}

export async function readPullState(
  context: ForgePoll,
  { item: pull, events }: Visited<PullPayload>,
): Promise<void> {
  const turn = pull.merged_at
    ? { id: 'merged', at: pull.merged_at }
    : lastTurn(context, { item: pull, events });
  if (!turn) return;
  // A closing that was stored before a ticket watched the pull request has not reached it, so it is told again.
  const toWatchers = { ...turn, id: `${turn.id}:watched` };
  if (context.watched.has(pull.number) && pull.state === 'closed') {
    if (!pull.merged_at) noteDeletedBranch(context, { item: pull, events }, turn);
    return addPullChange(context, pull, toWatchers);
  }
  if (turn.at >= context.start && (await context.isNew(pullChangeId(context, pull, toWatchers))))
    await addPullChange(context, pull, turn);
}

/** A branch that is deleted well after the closing was only tidied away. */
function noteDeletedBranch(
  context: ForgePoll,
  { item: pull, events }: Visited<PullPayload>,
  closing: StateChange,
): void {
  const deletion = events.findLast(
    ({ event, created_at }) =>
      /^(head|base)_ref_deleted$/.test(event) && Math.abs(created_at - closing.at) <= 1,
  );
  if (!deletion) return;
  const branch = deletion.event.startsWith('head') ? pull.head.ref : pull.base.ref;
  const reason = `${deletion.actor.login} deleted the branch ${branch}, which closed #${pull.number}.`;
  context.skip(`event:${deletion.id}`, pull.number, reason);
}

/** Tells each watched thread of a new name, and gives the present one. */
export function noteRename(context: ForgePoll, former: string): string {
  const name = context.client.repository.full_name;
  if (name.toLowerCase() === former.toLowerCase()) return name;
  const isNamed = context.connection.entry.namedAs.includes(former.toLowerCase());
  const fix = isNamed ? `; set ${context.ids.source}.repository to the new name` : '';
  const reason = `The repository ${former} is now ${name}. Steward follows it${fix}.`;
  for (const number of context.watched) context.skip(`renamed:${name}:${number}`, number, reason);
  return name;
}

/** On first sight too, since someone may have pushed between the opening and this read. */
export async function readHead(
  context: ForgePoll,
  pull: PullPayload,
  known: Thread | undefined,
): Promise<void> {
  const from = known?.pull?.head;
  if (from === pull.head.sha) return;
  const id = `head:${from?.slice(0, 12) ?? 'first'}:${pull.head.sha}:${pull.updated_at}`;
  await addPullChange(context, pull, { id, at: pull.updated_at });
}

const mergeEvents = [...baseEvents, 'ready_for_review', 'removed_from_merge_queue'];

/** Tells of the last event that bears on a merge and leaves state and head alone. */
export async function readMergeEvents(
  context: ForgePoll,
  { item: pull, events }: Visited<PullPayload>,
): Promise<void> {
  const last = events.findLast(({ event }) => mergeEvents.includes(event));
  if (last) await addPullChange(context, pull, { id: `event:${last.id}`, at: pull.updated_at });
}

export async function noteDismissal(
  context: ForgePoll,
  pull: PullPayload,
  review: ReviewPayload,
): Promise<void> {
  if (pull.state === 'open' && context.watched.has(pull.number))
    await addPullChange(context, pull, { id: `dismissed:${review.id}`, at: pull.updated_at });
}

/** For a token that may not read check runs, this is the only sign that another CI service's have passed. */
export async function readUnseenChecks(context: ForgePoll, pull: PullPayload): Promise<void> {
  const followed = context.followed.get(pull.number);
  if (!followed || !context.connection.checks.areIncomplete || pull.mergeable_state === 'unknown') return;
  const unstable = pull.mergeable_state === 'unstable';
  if (followed.unstable && !unstable)
    await addPullChange(context, pull, { id: `stable:${context.client.now}`, at: pull.updated_at });
  context.followed.set(pull.number, { ...followed, unstable });
}

export function countReopenings(
  context: ForgePoll,
  { item: { number }, events }: Visited<PullPayload>,
): void {
  const reopenings = events.filter(({ event }) => event === 'reopened').length;
  if (reopenings > (context.followed.get(number)?.reopenings ?? -1))
    context.followed.set(number, { reopenings, told: [] });
}

/** Ends the id of a failure or a conflict. A closing ended the work on it, so after a reopening it is news again. */
export function sinceReopening(context: ForgePoll, number: number): string {
  const reopenings = context.followed.get(number)?.reopenings ?? 0;
  return reopenings > 0 ? `:reopened:${reopenings}` : '';
}

export async function readConflict(context: ForgePoll, pull: PullPayload): Promise<void> {
  // The forge works it out only once asked, and forgets it whenever the base moves.
  if (pull.mergeable === null) context.unsettled.add(pull.number);
  if (pull.mergeable !== false) return;
  const { thread, url, head } = toPullRequest(context.ids, pull);
  const id = context.ids.of(
    `conflict:${pull.number}:${head}:${pull.base.sha}${sinceReopening(context, pull.number)}`,
  );
  await context.add({
    kind: 'conflict',
    id,
    thread,
    url,
    at: toIso(Math.max(context.client.now, pull.updated_at)),
    head,
  });
}

export function lockHasChanged(context: ForgePoll, item: Issue | PullPayload): boolean {
  return context.watched.has(item.number) && item.locked !== context.locked.has(item.number);
}

export async function readLock(context: ForgePoll, { item, events }: Visited): Promise<void> {
  if (!lockHasChanged(context, item)) return;
  const change = item.locked ? 'locked' : 'unlocked';
  const last = events.findLast(({ event }) => event === 'locked' || event === 'unlocked');
  const cause = last?.event === change ? last : undefined;
  const at = cause?.created_at ?? item.updated_at;
  await addChange(context, threadRef(context, item), change, { id: `${change}:${cause?.id ?? at}`, at });
  if (item.locked) context.locked.add(item.number);
  else context.locked.delete(item.number);
}

export async function noteGone(
  context: ForgePoll,
  number: number,
  change: 'deleted' | 'transferred',
): Promise<void> {
  const id = context.ids.thread(number);
  const url = `${context.client.repository.html_url}/issues/${number}`;
  const known = (await context.request.knownThread(id)) ?? {
    id,
    url,
    title: `#${number}`,
    author: context.ids.deletedAccount,
  };
  context.threads.set(id, { ...known, open: false });
  await addChange(context, known, change, { id: 'gone', at: context.client.now });
}

export function isKnownGone(context: ForgePoll, number: number): Promise<boolean> {
  return context.request.isRecorded(`${context.ids.thread(number)}:gone`);
}

type ThreadRef = Pick<Thread, 'id' | 'url'>;

function threadRef(context: ForgePoll, item: Issue | PullPayload): ThreadRef {
  return { id: context.ids.thread(item.number), url: item.html_url };
}

function addChange(
  context: ForgePoll,
  { id: thread, url }: ThreadRef,
  change: ThreadChange['change'],
  turn: StateChange,
): Promise<void> {
  return context.add({
    kind: 'thread',
    id: `${thread}:${turn.id}`,
    thread,
    url,
    at: toIso(turn.at),
    change,
  });
}

function pullChangeId(context: ForgePoll, pull: PullPayload, turn: StateChange): string {
  return context.ids.of(`pull:${pull.number}:${turn.id}`);
}

function addPullChange(context: ForgePoll, pull: PullPayload, turn: StateChange): Promise<void> {
  const { thread, url, state, head } = toPullRequest(context.ids, pull);
  return context.add({
    kind: 'pull',
    id: pullChangeId(context, pull, turn),
    thread,
    url,
    at: toIso(turn.at),
    state,
    head,
  });
}
