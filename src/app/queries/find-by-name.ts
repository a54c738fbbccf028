import { namesBatch } from '../../domain/batch.ts';
import { oneLine } from '../../domain/markdown.ts';
import { memoryNumber } from '../../domain/memory.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Db } from '../../ledger/database.ts';
import { findTicket, readTicket, subscriberIds, ticketGranted } from '../../ledger/tickets.ts';
import {
  findTrigger,
  skippedOn,
  threadWithUrl,
  type TriggerRow,
  triggersWith,
} from '../../ledger/triggers.ts';
import { asStoredUrl } from '../../platforms/conventions.ts';
import { carriedBy } from '../triage/subscribers.ts';
import { Refusal } from './refusal.ts';
import { type ForgeThread, forgeThreadAt } from './thread-references.ts';

/** By id, by the URL of its request, or by a URL of its thread: there, the open ticket, or else the latest. */
export async function ticketNamed(db: Db, written: string): Promise<Ticket> {
  const name = asStoredUrl(written.trim());
  const id = /^t-\d+$/i.test(name) ? name.toUpperCase() : await ticketRequestedAt(db, name);
  const ticket = id ? await findTicket(db, id) : await ticketOnThread(db, name);
  if (ticket) return ticket;
  throw new Refusal('unknown', `There is no ticket ${oneLine(name, 200)}. ${howToName(name)}`);
}

function howToName(written: string): string {
  if (namesBatch(written)) return `For a batch's tickets, see: steward show ${written}`;
  if (memoryNumber(written)) return 'For a note, see: steward help memories';
  return 'Name one as T-12 or by the URL of its thread; `steward status --all` lists them.';
}

/** The triggers at a URL, or the one with an id, oldest first. Where there is a message, only messages. */
export async function triggersNamed(db: Db, written: string): Promise<TriggerRow[]> {
  const name = asStoredUrl(written.trim());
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
  if (!((await forgeThreadAt(db, name))?.references.namesMessage(name) ?? URL.parse(name)?.hash))
    return undefined;
  const trigger = (await triggersAt(db, name)).at(-1);
  return trigger && ticketGranted(db, trigger.id);
}

async function ticketOnThread(db: Db, name: string): Promise<Ticket | undefined> {
  const thread = await threadAt(db, name);
  if (!thread) return undefined;
  const subscribers = await Promise.all((await subscriberIds(db, thread)).map((id) => readTicket(db, id)));
  const carried = carriedBy(thread, subscribers);
  const open = carried.filter(({ outcome }) => outcome === null);
  if (open.length <= 1) return open[0] ?? carried.at(-1);
  const ids = open.map(({ id }) => id).join(', ');
  throw new Refusal('conflict', `That thread has several open tickets. Name one of them: ${ids}.`);
}

async function threadAt(db: Db, name: string): Promise<ThreadId | undefined> {
  const onForge = await forgeThreadAt(db, name);
  return onForge?.id ?? (await threadWithUrl(db, name)) ?? (await triggersWith(db, 'url', name))[0]?.thread;
}

async function triggersAt(db: Db, name: string): Promise<TriggerRow[]> {
  const byId = await findTrigger(db, name);
  if (byId) return [byId];
  const thread = await forgeThreadAt(db, name);
  const found = thread ? await triggersOn(db, thread, name) : await triggersWith(db, 'url', name);
  const messages = found.filter(({ body }) => body.kind === 'message');
  return messages.length > 0 ? messages : found;
}

async function triggersOn(
  db: Db,
  { id, stored, references }: ForgeThread,
  name: string,
): Promise<TriggerRow[]> {
  const url = /^https?:/i.test(name) ? name : (stored?.url ?? name);
  return (await triggersWith(db, 'thread', id)).filter((row) => references.leadsTo(url, row));
}
