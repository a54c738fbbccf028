// What a new listing changes of the repositories that the ledger knows. It is pure.
import type { ForgeName } from '../../domain/repository.ts';
import type { RecordedRepository } from '../../ledger/repositories.ts';
import type { KnownRepository, ListedRepository } from '../../platforms/forge-account.ts';

export function asKnownRepositories(recorded: readonly RecordedRepository[]): KnownRepository[] {
  return recorded.flatMap(({ entry, state }) => (entry ? [{ entry, isGone: state === 'gone' }] : []));
}

export interface Reconciled {
  /** All of the forge's, those that are gone too. */
  readonly repositories: readonly RecordedRepository[];
  /** For each that is listed, and cannot be served since it would be taken for another. */
  readonly refusals: readonly string[];
}

/** Beside another forge, no repository is the Steward's only one. */
export function reconciled(
  forge: ForgeName,
  known: readonly RecordedRepository[],
  listed: readonly ListedRepository[],
  hasTwoForges = false,
): Reconciled {
  const [byId, byKey] = [
    new Map(known.map((each) => [each.id, each])),
    new Map(known.map((each) => [each.key, each])),
  ];
  const names = new Set(listed.map(({ name }) => name));
  const stillFree = (former: readonly string[]): string[] =>
    [...new Set(former)].filter((name) => !names.has(name));
  const isOnly = !hasTwoForges && known.length === 0 && listed.length === 1;
  const next = new Map(
    known.map((each): [string, RecordedRepository] => [
      each.key,
      { ...each, state: 'gone', formerNames: stillFree(each.formerNames) },
    ]),
  );
  const refusals: string[] = [];
  for (const entry of listed) {
    const { id, name, isPrivate } = entry;
    const key = byId.get(id)?.key ?? (isOnly ? forge : `${forge}:${entry.number}`);
    const earlier = byKey.get(key);
    // Each server counts its repositories from 1, so after a move to another the numbers prove nothing.
    if (earlier && (earlier.id !== id || (earlier.entry ?? entry).createdAt !== entry.createdAt)) {
      refusals.push(
        `${name} has the number that ${earlier.name} had on ${forge}, but is another repository, as on another server. ` +
          'Steward would mix their records up, so give it a Steward with its own stateDir.',
      );
      continue;
    }
    const formerNames = stillFree(earlier ? [...earlier.formerNames, earlier.name] : []);
    const isBack = earlier !== undefined && earlier.state !== 'served';
    const polled = isBack ? 'unread' : 'served';
    next.set(key, {
      key,
      forge,
      id,
      name,
      formerNames,
      isPrivate,
      state: entry.archived ? 'archived' : polled,
      entry,
    });
  }
  return { repositories: [...next.values()], refusals };
}
