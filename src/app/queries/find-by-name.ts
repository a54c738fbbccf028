import { oneLine } from '../../domain/markdown.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Trigger } from '../../domain/trigger.ts';
import type { Db } from '../../ledger/database.ts';
import { readFact } from '../../ledger/facts.ts';
import { findTicket, readTicket, subscriberIds, ticketGranted } from '../../ledger/tickets.ts';
import {
  findThread,
  findTrigger,
  skippedOn,
  threadWithUrl,
  type TriggerRow,
  triggersWith,
} from '../../ledger/triggers.ts';
import { githubThreadAt, githubTriggerUrl } from '../../platforms/github/references.ts';
import { Refusal } from './refusal.ts';

/** By id, by the URL of its request, or by a URL of its thread: there, the open ticket, or else the latest. */
export async function ticketNamed(db: Db, written: string): Promise<Ticket> {
  const name = written.trim();
  const id = /^t-\d+$/i.test(name) ? name.toUpperCase() : await ticketRequestedAt(db, name);
  const ticket = id ? await findTicket(db, id) : await ticketOnThread(db, name);
  if (ticket) return ticket;
  const fix = 'Name one as T-12 or by the URL of its thread; `steward status --all` lists them.';
  throw new Refusal('unknown', `There is no ticket ${oneLine(name, 200)}. ${fix}`);
}

/** The triggers at a URL, or the one with an id, oldest first. Where there is a message, only messages. */
export async function triggersNamed(db: Db, written: string): Promise<TriggerRow[]> {
  const name = written.trim();
  const found = await triggersAt(db, name);
  if (found.length > 0) return found;
  const thread = await threadAt(db, name);
  const [skipped] = thread ? await skippedOn(db, [thread]) : [];
  const cause = skipped
    ? `On that thread it skipped ${skipped.id}: ${skipped.reason}`
    : "It records neither its own account's messages, nor other repositories', nor any from before its first start.";
  throw new Refusal('unknown', `Steward has no record of ${oneLine(name, 200)}. ${cause}`);
}

/** A thread's own URL is also that of its opening message, but names the thread. */
async function ticketRequestedAt(db: Db, name: string): Promise<string | undefined> {
  if (!URL.parse(githubThreadAt(name) ? `https://${githubTriggerUrl(name)}` : name)?.hash) return undefined;
  const trigger = (await triggersAt(db, name)).at(-1);
  return trigger && ticketGranted(db, trigger.id);
}

async function ticketOnThread(db: Db, name: string): Promise<Ticket | undefined> {
  const thread = await threadAt(db, name);
  if (!thread) return undefined;
  const subscribers = await Promise.all((await subscriberIds(db, thread)).map((id) => readTicket(db, id)));
  const carried = subscribers.filter(({ subscriptions }) =>
    subscriptions.some((known) => known.thread === thread && !known.followed),
  );
  const open = carried.filter(({ outcome }) => outcome === null);
  if (open.length <= 1) return open[0] ?? carried.at(-1);
  const ids = open.map(({ id }) => id).join(', ');
  throw new Refusal('conflict', `That thread has several open tickets. Name one of them: ${ids}.`);
}

async function threadAt(db: Db, name: string): Promise<ThreadId | undefined> {
  const onGitHub = githubThreadAt(name);
  if (!onGitHub) {
    return (await threadWithUrl(db, name)) ?? (await triggersWith(db, 'url', name))[0]?.thread;
  }
  // Numbers repeat across repositories, and this one may have had another name when the thread was stored.
  const stored = URL.parse((await findThread(db, onGitHub))?.url ?? '')
    ?.pathname.split('/')
    .slice(1, 3)
    .join('/');
  return githubThreadAt(name, [stored ?? '', (await readFact(db, 'repository')) ?? '']);
}

async function triggersAt(db: Db, name: string): Promise<TriggerRow[]> {
  const byId = await findTrigger(db, name);
  if (byId) return [byId];
  const found = githubThreadAt(name) ? await triggersOnGitHub(db, name) : await triggersWith(db, 'url', name);
  const messages = found.filter(({ body }) => body.kind === 'message');
  return messages.length > 0 ? messages : found;
}

async function triggersOnGitHub(db: Db, name: string): Promise<TriggerRow[]> {
  const thread = await threadAt(db, name);
  if (!thread) return [];
  const wanted = githubTriggerUrl(URL.canParse(name) ? name : ((await findThread(db, thread))?.url ?? name));
  const rows = await triggersWith(db, 'thread', thread);
  return rows.filter(({ url, body }) => githubTriggerUrl(url) === wanted || hasInlineComment(body, wanted));
}

/** A review and its inline comments are one trigger. */
function hasInlineComment(trigger: Trigger, url: string): boolean {
  const number = /#discussion_r(\d+)$/.exec(url)?.[1];
  const comments = trigger.kind === 'message' ? (trigger.review?.comments ?? []) : [];
  return number !== undefined && comments.some(({ id }) => id === `c${number}`);
}
