import { type RawBuilder, sql } from 'kysely';

/** A condition on `tickets`: each word, in any order, names the ticket or is in its title. */
export function matching(search: string): RawBuilder<boolean> {
  const words = search.replace(/^t\s+(?=\d+$)/i, 'T').split(/\s+/);
  const conditions = words.map((word) => sql`(title glob ${anywhereInAnyCase(word)} or ${naming(word)})`);
  return sql<boolean>`(${sql.join(conditions, sql` and `)})`;
}

/** `4`, `T4` and `T-4` name a ticket. `#4` may also be its issue or its pull request. */
function naming(word: string): RawBuilder<unknown> {
  const [, prefix, digits] = /^(#|t-?)?(\d{1,15})$/i.exec(word) ?? [];
  if (digits === undefined) return sql`0`;
  const number = Number(digits);
  if (prefix !== '#') return sql`number = ${number}`;
  return sql`number = ${number} or id in (select ticket from subscriptions where thread glob ${`*:${number}`})`;
}

/** SQLite's `like` and `lower` know the case of ASCII letters only, so the pattern lists both cases itself. */
function anywhereInAnyCase(word: string): string {
  const pattern = word.replace(/[\p{L}*?[]/gu, (character) => {
    const cases = [character, character.toLowerCase(), character.toUpperCase()];
    return `[${cases.filter((each) => each.length === character.length).join('')}]`;
  });
  return `*${pattern}*`;
}
