import { type Insertable, sql } from 'kysely';
import type { TriggerEvent } from '../domain/events.ts';
import type { Mandate } from '../domain/mandate.ts';
import { type TicketOpening, openTicket } from '../domain/open-ticket.ts';
import { currentAssignment, type Plan, planNextSteps } from '../domain/plan.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { wokenByPerson } from '../domain/slots.ts';
import { stageOf } from '../domain/stage.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { Ticket } from '../domain/ticket.ts';
import { memberWith, moveMember } from './batch-members.ts';
import type { Db } from './database.ts';
import { readConditions, readInstallation } from './facts.ts';
import type { Schema } from './schema.ts';
import type { LoadedTicket, Tx } from './transaction.ts';
import { highestUnrecordedTicket } from './unrecorded.ts';

export async function findTicket(db: Db, id: string): Promise<Ticket | undefined> {
  return (await db.selectFrom('tickets').select('body').where('id', '=', id).executeTakeFirst())?.body;
}

export async function readTicket(db: Db, id: string): Promise<Ticket> {
  const ticket = await findTicket(db, id);
  if (!ticket) throw new Error(`The ledger has no ticket ${id}.`);
  return ticket;
}

export async function repositoryOfTicket(db: Db, id: string): Promise<RepositoryKey> {
  const row = await db.selectFrom('tickets').select('repository').where('id', '=', id).executeTakeFirst();
  if (!row) throw new Error(`The ledger has no ticket ${id}.`);
  return row.repository;
}

export async function loadTicket(tx: Tx, id: string): Promise<LoadedTicket> {
  const known = tx.tickets.get(id);
  if (known) return known;
  const stored = await readTicket(tx.db, id);
  const loaded = { stored, current: stored, events: [] };
  tx.tickets.set(id, loaded);
  return loaded;
}

export async function currentTicket(tx: Tx, id: string): Promise<Ticket> {
  return (await loadTicket(tx, id)).current;
}

export async function planFor(tx: Tx, id: string): Promise<Plan> {
  const ticket = await currentTicket(tx, id);
  return planNextSteps(ticket, await readConditions(tx, ticket.repository));
}

/** The ids of the tickets that subscribe to a thread, ended ones too, oldest first. */
export async function subscriberIds(db: Db, thread: ThreadId): Promise<string[]> {
  const rows = await db
    .selectFrom('subscriptions')
    .innerJoin('tickets', 'tickets.id', 'subscriptions.ticket')
    .select('tickets.id')
    .where('thread', '=', thread)
    .orderBy('number')
    .execute();
  return rows.map((row) => row.id);
}

export async function readSubscribers(tx: Tx, thread: ThreadId): Promise<Ticket[]> {
  const tickets: Ticket[] = [];
  for (const id of await subscriberIds(tx.db, thread)) tickets.push(await currentTicket(tx, id));
  return tickets;
}

/** Oldest first. Of one repository, or else of all. */
export async function openTicketIds(db: Db, repository?: RepositoryKey): Promise<string[]> {
  const open = db.selectFrom('tickets').select('id').where('outcome', 'is', null).orderBy('number');
  const rows = await (repository ? open.where('repository', '=', repository) : open).execute();
  return rows.map((row) => row.id);
}

/** Oldest first. */
export async function ticketsAwaitingModel(db: Db): Promise<Ticket[]> {
  const open = db.selectFrom('tickets').select('body').where('outcome', 'is', null);
  const waiting = open.where('stage', '=', 'queued').where('slot', '=', 'none');
  return (await waiting.orderBy('number').execute()).map((row) => row.body);
}

/** Oldest first. */
export async function ticketsAtDailyCap(db: Db): Promise<string[]> {
  const open = db.selectFrom('tickets').select('id').where('outcome', 'is', null);
  const held = open
    .where('stage', 'in', ['blocked', 'question'])
    .where(sql`body ->> '$.hold.until'`, 'is not', null);
  return (await held.orderBy('number').execute()).map((row) => row.id);
}

/** Ended ones too, which a person may resume. */
export async function ticketsAwaitingRepository(db: Db, repository: RepositoryKey): Promise<string[]> {
  const own = db.selectFrom('tickets').select('id').where('repository', '=', repository);
  const waiting = own.where(sql`body ->> '$.awaitsRepository'`, 'is not', null);
  return (await waiting.orderBy('number').execute()).map((row) => row.id);
}

export async function watchedThreads(db: Db): Promise<ThreadId[]> {
  const rows = await db
    .selectFrom('tickets')
    .innerJoin('subscriptions', 'subscriptions.ticket', 'tickets.id')
    .select('thread')
    .distinct()
    .where('outcome', 'is', null)
    .execute();
  return rows.map((row) => row.thread);
}

/** A trigger yields one ticket at most: the table refuses a second. No id that was ever shown is given to another. */
export async function createTicket(
  tx: Tx,
  mandate: Mandate,
  opening: Omit<TicketOpening, 'id' | 'mandate' | 'installation'>,
  formerId?: string,
): Promise<Ticket> {
  const number = formerId ? Number(formerId.slice('T-'.length)) : await nextTicketNumber(tx.db);
  const member = await memberWith(tx.db, 'trigger', mandate.trigger);
  const ticket: Ticket = {
    ...openTicket({ ...opening, mandate, id: `T-${number}`, installation: await readInstallation(tx.db) }),
    ...(member && { batch: member.batch }),
  };
  const times = { slot_since: tx.now, due_at: tx.now, opened_at: tx.now, changed_at: tx.now };
  await tx.db
    .insertInto('tickets')
    .values({
      id: ticket.id,
      number,
      repository: ticket.repository,
      trigger: mandate.trigger,
      batch: ticket.batch,
      batch_out: 0,
      has_directory: 0,
      ...times,
      ...derivedColumns(ticket),
    })
    .execute();
  await storeSubscriptions(tx, ticket);
  await addMandate(tx, ticket.id, mandate);
  if (member) await moveMember(tx, member, { state: 'working', detail: null }, { ticket: ticket.id });
  return ticket;
}

type Derived = 'body' | 'title' | 'stage' | 'outcome' | 'slot' | 'runner' | 'by_person' | 'active';

export function derivedColumns(ticket: Ticket): Pick<Insertable<Schema['tickets']>, Derived> {
  const { title, outcome, slot, runner, jobs, claim } = ticket;
  const active =
    slot === 'held' || jobs.length > 0 || claim !== null || currentAssignment(ticket).state === 'closing';
  return {
    body: JSON.stringify(ticket),
    title,
    stage: stageOf(ticket),
    outcome,
    slot,
    runner,
    by_person: wokenByPerson(ticket) ? 1 : 0,
    active: active ? 1 : 0,
  };
}

export async function storeSubscriptions({ db }: Tx, { id, subscriptions }: Ticket): Promise<void> {
  await db.deleteFrom('subscriptions').where('ticket', '=', id).execute();
  await db
    .insertInto('subscriptions')
    .values(subscriptions.map(({ thread }) => ({ thread, ticket: id })))
    .execute();
}

export async function addMandate({ db, now }: Tx, ticket: string, mandate: Mandate): Promise<void> {
  await db.updateTable('tickets').set({ requester_standing: null }).where('id', '=', ticket).execute();
  await db
    .insertInto('mandates')
    .values({ ticket, trigger: mandate.trigger, body: JSON.stringify(mandate), at: now })
    .execute();
}

/** Oldest first. The last is the one in force. */
export async function readMandates(db: Db, ticket: string): Promise<Mandate[]> {
  const rows = await db
    .selectFrom('mandates')
    .select('body')
    .where('ticket', '=', ticket)
    .orderBy('seq')
    .execute();
  return rows.map((row) => row.body);
}

export async function readMandate(db: Db, ticket: string): Promise<Mandate> {
  const newest = db.selectFrom('mandates').select('body').where('ticket', '=', ticket).orderBy('seq', 'desc');
  return (await newest.limit(1).executeTakeFirstOrThrow()).body;
}

/** What the ticket has heard, newest first. */
export async function heardBy(
  db: Db,
  ticket: string,
  limit: number,
): Promise<{ event: TriggerEvent; at: number }[]> {
  const heard = db
    .selectFrom('events')
    .select(['body', 'at'])
    .where('ticket', '=', ticket)
    .where('kind', '=', 'heard');
  const rows = await heard.orderBy('seq', 'desc').limit(limit).execute();
  return rows.flatMap(({ body, at }) => (body.kind === 'heard' ? [{ event: body, at }] : []));
}

/** The ticket's workflow has seen all that was signalled, and is next due at its timer. */
export async function markSeen({ db }: Tx, id: string, { timer }: Plan): Promise<void> {
  await db
    .updateTable('tickets')
    .set({ batch_out: 0, due_at: timer?.at ?? null })
    .where('id', '=', id)
    .execute();
}

/** The ticket whose mandate this trigger is. */
export async function ticketGranted(db: Db, trigger: string): Promise<string | undefined> {
  return (await db.selectFrom('mandates').select('ticket').where('trigger', '=', trigger).executeTakeFirst())
    ?.ticket;
}

export async function readRequestUrl(db: Db, ticket: string): Promise<string> {
  const { url } = await db
    .selectFrom('tickets')
    .innerJoin('triggers', 'triggers.id', 'tickets.trigger')
    .select('url')
    .where('tickets.id', '=', ticket)
    .executeTakeFirstOrThrow();
  return url;
}

export async function nextTicketNumber(db: Db): Promise<number> {
  const last = await db
    .selectFrom('tickets')
    .select('number')
    .orderBy('number', 'desc')
    .limit(1)
    .executeTakeFirst();
  return Math.max(last?.number ?? 0, await highestUnrecordedTicket(db)) + 1;
}
