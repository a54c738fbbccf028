import { type SelectQueryBuilder, sql } from 'kysely';
import { idPrefixOf } from '../domain/repository.ts';
import { conventionsOf } from '../platforms/conventions.ts';
import { among, type Db } from './database.ts';
import { allRepositories } from './repositories.ts';
import type { Schema } from './schema.ts';

export type TicketNumbers = SelectQueryBuilder<Schema, 'tickets', { number: number }>;

/** More of them would narrow the candidates little, and each costs a look-up. */
const mostTrigrams = 24;
/** Telling whether the index offers more candidates than this would cost more than the choice saves. */
const mostProbed = 2000;

/**
 * The newest of `tickets`, of which there are `count`, that fit a search: each word, in any order, names the ticket
 * or is in its title.
 */
export async function searchTickets(
  db: Db,
  { tickets, count }: { tickets: TicketNumbers; count: number },
  search: string,
  { before, limit }: { before: number; limit: number },
): Promise<number[]> {
  const words = [...new Set(search.replace(/^t\s+(?=\d+$)/i, 'T').match(/[^\s\0]+/g))];
  if (words.length === 0) return [];
  const named = await Promise.all(words.map((word) => namedBy(db, word)));
  const fitting = words.reduce(
    (query, word, index) =>
      query.where(
        sql<boolean>`(title glob ${anywhereInAnyCase(word)} or number in ${among(named[index] ?? [])})`,
      ),
    tickets,
  );
  const candidates = sql`select rowid from ticket_titles
    where ticket_titles match ${trigramsOf(words)} and rowid < cast(${before} as integer) order by rowid desc`;

  // The shorter list is gone through: the filter's tickets, or the index's candidates.
  if (count <= mostProbed) {
    const { rows } = await sql`${candidates} limit 1 offset ${count}`.execute(db);
    const newest = fitting.where('number', '<', before).orderBy('number', 'desc').limit(limit);
    if (rows.length > 0) return (await newest.execute()).map(({ number }) => number);
  }
  const fits = sql`exists ${fitting.where('number', '=', sql.ref<number>('candidate'))}`;
  const byTitle = await sql<{ candidate: number }>`select candidate
    from (select rowid as candidate from (${candidates})) where ${fits} order by candidate desc limit ${limit}`.execute(
    db,
  );
  const byName = await sql<{ candidate: number }>`select candidate
    from (select value as candidate from ${among(named.flat())}) where candidate < ${before} and ${fits}`.execute(
    db,
  );
  const found = new Set([...byTitle.rows, ...byName.rows].map(({ candidate }) => candidate));
  return [...found].sort((a, b) => b - a).slice(0, limit);
}

/** A query of the index, which every title fits that has all the words. */
function trigramsOf(words: readonly string[]): string {
  const trigrams = words.flatMap((word) => {
    const characters = Array.from(word);
    if (characters.length < 3) return [characters.length === 1 ? ` ${word} ` : characters.join(' ')];
    return characters.slice(2).map((_, index) => characters.slice(index, index + 3).join(''));
  });
  const step = Math.ceil(trigrams.length / mostTrigrams);
  const kept = trigrams.filter((_, index) => index % step === 0);
  return kept.map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(' ');
}

/** `4`, `T4`, `T-4` and `#4` name a ticket. A source's short reference also names the tickets of that thread. */
async function namedBy(db: Db, word: string): Promise<number[]> {
  const number = /^(?:#|t-?)?(\d{1,15})$/i.exec(word)?.[1];
  const own = number === undefined ? [] : [Number(number)];
  const threads = (/[#!]\d/.test(word) ? await allRepositories(db) : []).flatMap(({ key, forge, name }) => {
    const thread = conventionsOf(forge)?.references?.threadAt(word, [name]);
    return thread?.replace(idPrefixOf(forge), idPrefixOf(key)) ?? [];
  });
  if (threads.length === 0) return own;
  const subscribers = db.selectFrom('subscriptions').select('ticket').where('thread', 'in', among(threads));
  const rows = await db.selectFrom('tickets').select('number').where('id', 'in', subscribers).execute();
  return [...own, ...rows.map((row) => row.number)];
}

/** SQLite's `like` and `lower` know the case of ASCII letters only, so the pattern lists both cases itself. */
function anywhereInAnyCase(word: string): string {
  const pattern = word.replace(/[\p{L}*?[]/gu, (character) => {
    const cases = [character, character.toLowerCase(), character.toUpperCase()];
    return `[${cases.filter((each) => each.length === character.length).join('')}]`;
  });
  return `*${pattern}*`;
}
