import { type Selectable, sql } from 'kysely';
import {
  type Act,
  type Actor,
  messageActor,
  type AuditAction,
  auditPlace,
  type Way,
} from '../domain/audit.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Message } from '../domain/trigger.ts';
import type { Db } from './database.ts';
import type { Schema } from './schema.ts';
import type { Tx } from './transaction.ts';

/** The whole text is with the message, the note or the prompt that the entry names. */
const longestDetail = 1000;

/** Adds an entry to the audit trail. Call it in the act's own transaction, and only if the act changed something. */
export async function recordAct({ db, now }: Pick<Tx, 'db' | 'now'>, actor: Actor, act: Act): Promise<void> {
  const { action, ticket, subject, url, key } = act;
  const ofTicket = ticket && db.selectFrom('tickets').select('repository').where('id', '=', ticket);
  await db
    .insertInto('audit')
    .values({
      ...{ at: now, who: actor.who, person_id: actor.personId, way: actor.way },
      ...{ action, ticket, subject, url, key },
      repository: act.repository ?? (ofTicket || null),
      detail: act.detail ? shortened(act.detail) : null,
    })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** For what a person asked for in a thread or a chat. */
export function recordMessage(tx: Tx, message: Message, act: Act): Promise<void> {
  return recordAct(tx, messageActor(message), { ...auditPlace(message), ...act });
}

function shortened(text: string): string {
  if (text.length <= longestDetail) return text;
  // The cut must not leave half of a character.
  return `${text.slice(0, longestDetail - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** The operator's request is recorded when it is made, and has its ticket only once the router has accepted it. */
export async function noteTicketOfAsk(
  { db }: Tx,
  message: string,
  ticket: string,
  repository: RepositoryKey,
): Promise<void> {
  const entry = db
    .updateTable('audit')
    .where('key', '=', message)
    .where('action', 'in', ['ask', 'schedule.run']);
  await entry.set({ ticket, repository }).execute();
}

export type AuditRow = Selectable<Schema['audit']>;

export interface AuditSelection {
  readonly ticket?: string | undefined;
  /** With or without what stands before its colon, in any case. */
  readonly who?: string | undefined;
  readonly repositories?: readonly RepositoryKey[] | undefined;
  readonly actions?: readonly AuditAction[] | undefined;
  readonly way?: Way | undefined;
  /** From this time on, and before that one. */
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

/** Filters that one index answers together, since the first alone may match most of the trail. */
const indexedPairs = ['name action', 'action repository', 'repository way'];

/** Newest first, from the entry after the one whose number is `before`. */
export async function auditRows(
  db: Db,
  selection: AuditSelection,
  before: number,
  limit: number,
): Promise<AuditRow[]> {
  const { ticket, who, repositories, actions, way, since, until } = selection;
  let rows = db.selectFrom('audit').selectAll();
  // The narrowest comes first, and only its index is used. A plus keeps SQLite from choosing that of a wider one.
  const wanted = Object.entries({
    ticket: ticket === undefined ? undefined : [ticket],
    name: who === undefined ? undefined : [who.slice(who.indexOf(':') + 1)],
    action: actions,
    repository: repositories,
    way: way && [way],
  }).flatMap(([column, values]) => (values ? [{ column, values }] : []));
  const indexed = indexedPairs.includes(`${wanted[0]?.column} ${wanted[1]?.column}`) ? 2 : 1;
  for (const [index, { column, values }] of wanted.entries())
    rows = rows.where(index < indexed ? sql.ref(column) : sql`+${sql.ref(column)}`, 'in', values);
  if (who?.includes(':')) rows = rows.where('who', '=', who);
  if (since !== undefined) rows = rows.where('at', '>=', since);

  // Entries go by time, which a clock that was set back makes differ from their numbers.
  const last = await db.selectFrom('audit').select('at').where('seq', '=', before).executeTakeFirst();
  const latest = Math.min(last?.at ?? Infinity, (until ?? Infinity) - 1);
  if (latest < Infinity) rows = rows.where('at', '<=', latest);
  rows = rows.where((eb) => eb.or([eb('seq', '<', before), eb('at', '<', last?.at ?? 0)]));
  return rows.orderBy('at', 'desc').orderBy('seq', 'desc').limit(limit).execute();
}
