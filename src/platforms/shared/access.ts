import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { anyEntry } from '../allow-entry.ts';
import type { Source } from '../source.ts';
import type { ForgeConnection, RepositoryClient } from './connection.ts';
import { nothingOn, redirects } from './forge-error.ts';

/** What only the forge knows of a person. Each throws when it cannot say. */
export interface Memberships {
  /** `team` is `ORG/NAME`, in lower case. */
  isInTeam(person: Person, team: string): Promise<boolean>;
  hasLevel(person: Person, level: string): Promise<boolean>;
}

/** Answers whether an allow list names a person, remembering the forge's word for a short while. */
export function allowing({ client, options }: ForgeConnection, memberships: Memberships): Source['allows'] {
  const ttl = Math.min(60_000, Math.ceil(2 * options.pollInterval) || 1);
  // Each repository has its own. `max` would set all of its memory aside at once.
  const answers = new LRUCache<string, boolean>({ maxSize: 1000, sizeCalculation: () => 1, ttl });

  async function covers(entry: string, person: Person): Promise<boolean> {
    const [kind, name = ''] = entry.split(':');
    if (kind !== 'team' && kind !== 'permission') return false;
    const key = `${entry} ${person.id}`;
    const remembered = answers.get(key);
    if (remembered !== undefined) return remembered;
    const answer = await (kind === 'team'
      ? memberships.isInTeam(person, name)
      : memberships.hasLevel(person, name));
    answers.set(key, answer);
    return answer;
  }

  return async (person, allow) => {
    if (person.kind !== 'person' || person.source !== client.ids.source) return false;
    const entries = allow.map((entry) => entry.toLowerCase());
    return (
      entries.includes(person.login.toLowerCase()) || anyEntry(entries, (entry) => covers(entry, person))
    );
  };
}

/** The id of the account that has this login now, if any has. */
export async function findAccountId(client: RepositoryClient, login: string): Promise<string | undefined> {
  // Gitea redirects a login that was given up.
  const found = await client
    .get(z.object({ id: z.number() }), `/users/${encodeURIComponent(login)}`)
    .catch(nothingOn(404, ...redirects));
  return found && String(found.id);
}
