import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { anyEntry } from '../allow-entry.ts';
import type { Client } from './client.ts';
import { nothingOn } from './github-error.ts';
import { sourceName } from './references.ts';

const levels = ['read', 'triage', 'write', 'maintain', 'admin'];

const account = z.object({ id: z.number() });
const membership = z.object({ state: z.string() });
const collaborator = z.object({
  permission: z.string(),
  role_name: z.string().optional(),
  user: z.object({ id: z.number() }).nullish(),
});

/** Answers whether an allow list names a person, remembering GitHub's word for a short while. */
export class GitHubAccess {
  readonly #client: Client;
  readonly #answers: LRUCache<string, boolean>;

  constructor(client: Client, pollInterval: number) {
    this.#client = client;
    this.#answers = new LRUCache({ max: 1000, ttl: Math.min(60_000, Math.ceil(2 * pollInterval) || 1) });
  }

  async allows(person: Person, allow: readonly string[]): Promise<boolean> {
    if (person.kind !== 'person' || person.source !== sourceName) return false;
    const entries = allow.map((entry) => entry.toLowerCase());
    if (entries.includes(person.login.toLowerCase())) return true;

    return anyEntry(entries, (entry) => this.#covers(entry, person));
  }

  /** The id of the account that has this login now, if any has. */
  async idOf(login: string): Promise<string | undefined> {
    const found = await this.#client
      .get(account, `/users/${encodeURIComponent(login)}`)
      .catch(nothingOn(404));
    return found && String(found.id);
  }

  async #covers(entry: string, person: Person): Promise<boolean> {
    const [kind, name = ''] = entry.split(':');
    if (kind !== 'team' && kind !== 'permission') return false;
    const key = `${entry} ${person.id}`;
    const remembered = this.#answers.get(key);
    if (remembered !== undefined) return remembered;
    const answer = await (kind === 'team' ? this.#isInTeam(person, name) : this.#hasLevel(person, name));
    this.#answers.set(key, answer);
    return answer;
  }

  async #find<T>(schema: z.ZodType<T>, path: string): Promise<T | undefined> {
    const found = await this.#client.get(schema, path).catch(nothingOn(404));
    // A token that has lost its access gets a 404 too, and that says nothing about the person.
    if (!found) await this.#client.readRepository();
    return found;
  }

  async #isInTeam(person: Person, team: string): Promise<boolean> {
    const [org, slug] = team.split('/').map(encodeURIComponent);
    const path = `/orgs/${org}/teams/${slug}/memberships/${encodeURIComponent(person.login)}`;
    const found = await this.#find(membership, path);
    // GitHub answers by login, and a login that was given up may be a member's by now.
    return found?.state === 'active' && (await this.idOf(person.login)) === person.id;
  }

  async #hasLevel(person: Person, level: string): Promise<boolean> {
    const path = `collaborators/${encodeURIComponent(person.login)}/permission`;
    const found = await this.#find(collaborator, path);
    // A login that was given up may be someone else's by now.
    if (!found || (found.user && String(found.user.id) !== person.id)) return false;
    // A custom role has a name of its own, and counts as the permission that it builds on.
    const held = Math.max(levels.indexOf(found.role_name ?? ''), levels.indexOf(found.permission));
    return levels.includes(level) && held >= levels.indexOf(level);
  }
}
