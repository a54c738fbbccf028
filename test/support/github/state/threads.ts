import { stamp, stored, writing } from './records.ts';
import type { Account, Post, Thread, ThreadEvent, Writing } from './records.ts';
import type { Repository } from './repository.ts';

const REFERENCE = String.raw`(?:(?<![\w/&])(?<short>[\w.-]+/[\w.-]+)?#|https?://[^/\s]+/(?<long>[\w.-]+/[\w.-]+)/(?:issues|pull)/)(?<number>\d+)\b`;
const CLOSING_WORD = String.raw`\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+`;
const NOT_PROSE = /(`+)[^]*?\1|<!--[^]*?-->/g;

function threadsNamed(repository: Repository, text: string | null, prefix = ''): Thread[] {
  const prose = (text ?? '').replace(NOT_PROSE, '\0');
  return [...prose.matchAll(new RegExp(prefix + REFERENCE, 'gi'))].flatMap(({ groups = {} }) => {
    const name = groups.short ?? groups.long;
    if (name && repository.world.repository(name) !== repository) return [];
    return repository.threads.filter(({ number, gone }) => number === Number(groups.number) && !gone);
  });
}

export function threadsClosedBy(repository: Repository, text: string | null): Thread[] {
  return threadsNamed(repository, text, CLOSING_WORD);
}

function crossReference(source: Thread, { author, body }: Writing) {
  const { events } = source.repository;
  for (const thread of threadsNamed(source.repository, body)) {
    if (thread === source || events.some((old) => old.thread === thread && old.source === source)) continue;
    events.push({ ...stored(), thread, event: 'cross-referenced', actor: author, details: {}, source });
  }
}

/** The events of a thread that GitHub also sends as webhooks. */
const ANNOUNCED = /^(closed|reopened|renamed|(un)?(labeled|assigned|locked))$/;

const eventsOf = (thread: Thread) => thread.repository.world.events;

export function touch(thread: Thread) {
  thread.updatedAt = stamp();
}

export function recordEvent(thread: Thread, event: string, actor: Account, details = {}) {
  const record: ThreadEvent = { ...stored(), thread, event, actor, details };
  thread.repository.events.push(record);
  touch(thread);
  if (ANNOUNCED.test(event)) eventsOf(thread).thread(thread, event.replace('renamed', 'edited'), actor);
  return record;
}

export function openThread(repository: Repository, author: Account, title: string, body?: string | null) {
  const thread: Thread = {
    ...writing(author, body || null),
    repository,
    number: repository.threads.length + 1,
    title,
    labels: [],
    assignees: [],
    posts: [],
  };
  repository.threads.push(thread);
  crossReference(thread, thread);
  eventsOf(thread).thread(thread, 'opened', author);
  return thread;
}

export function publish(post: Post) {
  post.thread.posts.push(post);
  crossReference(post.thread, post);
  touch(post.thread);
  eventsOf(post.thread).post(post, post.kind === 'review' ? 'submitted' : 'created', post.author);
}

export function editBody(item: Thread | Post, editor: Account, body: string | null) {
  if (item.body === body) return;
  const thread = 'thread' in item ? item.thread : item;
  const earlier = item.versions ?? [{ editor: item.author, at: item.createdAt, body: item.body }];
  item.body = body;
  item.updatedAt = stamp();
  item.versions = [{ editor, at: item.updatedAt, body }, ...earlier];
  crossReference(thread, item);
  touch(thread);
  if ('thread' in item) eventsOf(thread).post(item, 'edited', editor);
  else eventsOf(thread).thread(thread, 'edited', editor);
}

export function closeThread(thread: Thread, by: Account, reason = 'completed') {
  if (thread.closed) return;
  thread.closed = { by, at: stamp(), reason };
  recordEvent(thread, 'closed', by);
}

export function setLabels(thread: Thread, by: Account, names: string[]) {
  const [before, after] = [thread.labels, [...new Set(names.map((name) => thread.repository.label(name)))]];
  thread.labels = after;
  for (const label of new Set([...before, ...after])) {
    if (before.includes(label) === after.includes(label)) continue;
    const event = after.includes(label) ? 'labeled' : 'unlabeled';
    recordEvent(thread, event, by, { label: { name: label.name, color: 'ededed' } });
  }
}

/** Unknown logins are left out without a word, as on GitHub. */
export function setAssignees(thread: Thread, by: Account, logins: string[]) {
  const before = thread.assignees;
  const after = [...new Set(logins.flatMap((login) => thread.repository.world.account(login) ?? []))];
  thread.assignees = after;
  for (const assignee of new Set([...before, ...after])) {
    if (before.includes(assignee) === after.includes(assignee)) continue;
    recordEvent(thread, after.includes(assignee) ? 'assigned' : 'unassigned', by, { assignee });
  }
}

export function removeThread(thread: Thread, gone: Thread['gone']) {
  const { repository } = thread;
  thread.gone = gone;
  eventsOf(thread).thread(thread, gone === 'deleted' ? gone : 'transferred', repository.owner);
  repository.comments = repository.comments.filter((comment) => comment.thread !== thread);
  repository.events = repository.events.filter((event) => event.thread !== thread && event.source !== thread);
}

/** The copies get new ids and keep their dates. Only an event tells that they came from elsewhere. */
export function transferThread(thread: Thread, to?: Repository) {
  const { world, owner, comments } = thread.repository;
  const target =
    to ?? world.repository(`${owner.login}/elsewhere`) ?? world.addRepository(owner, 'elsewhere');
  const moved = openThread(target, thread.author, thread.title, thread.body);
  moved.createdAt = thread.createdAt;
  for (const comment of comments.filter((each) => each.thread === thread)) {
    const { createdAt, updatedAt } = comment;
    target.comments.push({ ...comment, ...stored(), createdAt, updatedAt, thread: moved });
  }
  recordEvent(moved, 'transferred', owner);
  removeThread(thread, { transferredTo: moved });
}
