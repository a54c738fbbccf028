import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { idPrefixOf } from '../domain/repository.ts';
import { conventionsForSource } from '../platforms/conventions.ts';
import { among, type Db } from './database.ts';
import { allRepositories } from './repositories.ts';
import type { Schema } from './schema.ts';
import { countTickets, type StateFilter } from './ticket-counts.ts';

export type TicketNumbers = SelectQueryBuilder<Schema, 'tickets', { number: number }>;

/** More of them would narrow the candidates little, and each costs a look-up. */
const mostTrigrams = 24;
/** Telling whether the index offers more candidates than this would cost more than the choice saves. */
const mostProbed = 2000;

/**
 * The newest of `tickets`, which are those of `filter`, that fit a search: each word, in any order, names the ticket
 * or is in its title.
 */
export async function searchTickets(
  db: Db,
  { tickets, filter }: { tickets: TicketNumbers; filter: StateFilter },
  search: string,
  { before, limit }: { before: number; limit: number },
): Promise<number[]> {
  const words = [...new Set(search.replace(/^t\s+(?=\d+$)/i, 'T').match(/[^\s\0]+/g))];
  if (words.length === 0) return [];
  const named = await Promise.all(words.map((word) => namedBy(db, word)));
  const hasWords = allOf(
    words.map(
      (word, index) => sql`(title glob ${anywhereInAnyCase(word)} or number in ${among(named[index] ?? [])})`,
    ),
  );
  const indexed = sql`select rowid as candidate from ticket_titles
    where ticket_titles match ${trigramQuery(words)} and rowid < cast(${before} as integer) order by rowid desc`;

  // The shorter list is gone through: the filter's tickets, or the index's candidates.
  const count = await countTickets(db, filter);
  if (count <= mostProbed && (await sql`${indexed} limit 1 offset ${count}`.execute(db)).rows.length > 0) {
    const newest = tickets.where(hasWords).where('number', '<', before).orderBy('number', 'desc');
    return (await newest.limit(limit).execute()).map(({ number }) => number);
  }
  const fits = allOf([sql`number = candidate`, hasWords, ...unindexedTests(filter)]);
  const newestAmong = async (candidates: RawBuilder<unknown>): Promise<number[]> => {
    const query = sql<{ candidate: number }>`select candidate from (${candidates})
      where exists (select 1 from tickets where ${fits}) order by candidate desc limit ${limit}`;
    return (await query.execute(db)).rows.map(({ candidate }) => candidate);
  };
  const byName = sql`select value as candidate from ${among([...new Set(named.flat())])} where value < ${before}`;
  const found = new Set([...(await newestAmong(indexed)), ...(await newestAmong(byName))]);
  return [...found].sort((a, b) => b - a).slice(0, limit);
}

const allOf = (tests: readonly RawBuilder<unknown>[]): RawBuilder<boolean> =>
  sql`${sql.join(tests, sql` and `)}`;

/** Without the `+`, SQLite would look for each candidate in each of the repositories. */
function unindexedTests({ repositories, stage, outcome }: StateFilter): RawBuilder<unknown>[] {
  return [
    ...(repositories ? [sql`+repository in ${among(repositories)}`] : []),
    ...(stage ? [sql`+stage = ${stage}`] : []),
    ...(outcome ? [sql`+outcome = ${outcome}`] : []),
  ];
}

/** A query of the index, which every title fits that has all the words. */
function trigramQuery(words: readonly string[]): string {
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
    const thread = conventionsForSource(forge)?.references?.threadAt(word, [name]);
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
