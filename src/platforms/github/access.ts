import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { findAccountId, type Memberships } from '../shared/access.ts';
import { nothingOn } from '../shared/forge-error.ts';
import type { Client } from './client.ts';

const levels = ['read', 'triage', 'write', 'maintain', 'admin'];

const membership = z.object({ state: z.string() });
const collaborator = z.object({
  permission: z.string(),
  role_name: z.string().optional(),
  user: z.object({ id: z.number() }).nullish(),
});

export class GitHubMemberships implements Memberships {
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  async #find<T>(schema: z.ZodType<T>, path: string): Promise<T | undefined> {
    const found = await this.#client.get(schema, path).catch(nothingOn(404));
    // A token that has lost its access gets a 404 too, and that says nothing about the person.
    if (!found) await this.#client.readRepository();
    return found;
  }

  async isInTeam(person: Person, team: string): Promise<boolean> {
    const [org, slug] = team.split('/').map(encodeURIComponent);
    const path = `/orgs/${org}/teams/${slug}/memberships/${encodeURIComponent(person.login)}`;
    const found = await this.#find(membership, path);
    // GitHub answers by login, and a login that was given up may be a member's by now.
    return found?.state === 'active' && (await findAccountId(this.#client, person.login)) === person.id;
  }

  async hasLevel(person: Person, level: string): Promise<boolean> {
    const path = `collaborators/${encodeURIComponent(person.login)}/permission`;
    const found = await this.#find(collaborator, path);
    // A login that was given up may be someone else's by now.
    if (!found || (found.user && String(found.user.id) !== person.id)) return false;
    // A custom role has a name of its own, and counts as the permission that it builds on.
    const held = Math.max(levels.indexOf(found.role_name ?? ''), levels.indexOf(found.permission));
    return levels.includes(level) && held >= levels.indexOf(level);
  }
}
