import type { Act, Actor } from '../domain/audit.ts';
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

function shortened(text: string): string {
  if (text.length <= longestDetail) return text;
  // The cut must not leave half of a character.
  return `${text.slice(0, longestDetail - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
