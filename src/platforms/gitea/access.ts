import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { findAccountId, type Memberships } from '../shared/access.ts';
import { ForgeError, nothingOn, redirects, wellFormed } from '../shared/forge-error.ts';
import { understood } from './api.ts';
import type { GiteaClient } from './client.ts';
import { type Team, teamSchema } from './payloads.ts';

const ranks: Readonly<Record<string, number>> = { read: 1, write: 2, admin: 3, owner: 3 };
const [read, write, admin] = [1, 2, 3];
/** Gitea has no such levels, so each asks for the next one up. */
const needs: Readonly<Record<string, number>> = { ...ranks, triage: write, maintain: admin };

const identified = z.object({ id: z.number() });
const collaborator = z.object({ permission: z.string(), user: identified });

/** No one call tells an ordinary account what another may do. So a level counts only where something proves it. */
export class GiteaMemberships implements Memberships {
  readonly #client: GiteaClient;

  constructor(client: GiteaClient) {
    this.#client = client;
  }

  async isInTeam(person: Person, name: string): Promise<boolean> {
    const members = await this.membersOfTeam(name);
    if (members) return members.includes(person.id);
    throw new ForgeError(hiddenTeam(name), { kind: 'refused' });
  }

  /** Their ids. Nothing for a team that Steward's account cannot look into, which may be one that does not exist. */
  async membersOfTeam(name: string): Promise<string[] | undefined> {
    const [organisation = '', slug] = name.split('/');
    const teams = await this.#client
      .listPages(`/orgs/${encodeURIComponent(organisation)}/teams`)
      .catch(nothingOn(403, 404));
    const team = wellFormed(teamSchema, teams ?? []).find((one) => one.name.toLowerCase() === slug);
    return team && this.#membersOf(team);
  }

  async hasLevel(person: Person, level: string): Promise<boolean> {
    const needed = needs[level];
    if (needed === undefined) return false;
    // Read first, since a token that has lost its access would take every later 404 for an answer.
    const repository = await this.#client.readRepository();
    if (String(repository.owner.id) === person.id) return true;
    if (needed === read)
      return (!repository.private && !repository.internal) || this.#isListed('reviewers', person);
    if (repository.permissions.admin && (await this.#rankAsCollaborator(person)) >= needed) return true;
    if (!(await this.#isListed('assignees', person))) return false;

    const teams = await this.#teams();
    const theirs = teams.filter(({ members }) => members?.includes(person.id));
    if (theirs.some(({ rank }) => rank >= needed)) return true;
    // The assignees are the writers, and the members of teams that may only read.
    const mayOnlyRead = teams.some(
      ({ rank, members }) => rank < write && (members?.includes(person.id) ?? true),
    );
    return (needed === write && !mayOnlyRead) || this.#ownsOrganisation(person);
  }

  /** The teams that keep Steward from telling who has a level. */
  async teamsInTheWay(level: string): Promise<string[]> {
    const needed = needs[level] ?? read;
    if (needed === read) return [];
    const hidden = (await this.#teams()).filter(({ members, isOwners }) => !members && !isOwners);
    return hidden
      .filter(({ rank }) => (needed === write ? rank < write : rank === admin))
      .map(({ name }) => name);
  }

  async #teams(): Promise<{ name: string; rank: number; isOwners: boolean; members?: string[] }[]> {
    // A person's own repository has none.
    const listed = await this.#client.listOnce('teams').catch(nothingOn(405));
    return Promise.all(
      understood(z.array(teamSchema), listed ?? [], 'list of teams').map(async (team) => ({
        name: team.name,
        rank: teamRank(team),
        isOwners: team.permission === 'owner',
        members: await this.#membersOf(team),
      })),
    );
  }

  /** Only a team's own members, and the organisation's owners, may list it. */
  async #membersOf({ id }: Team): Promise<string[] | undefined> {
    const members = await this.#client.listPages(`/teams/${id}/members`).catch(nothingOn(403, 404));
    return members && accountIds(members);
  }

  async #isListed(list: 'assignees' | 'reviewers', person: Person): Promise<boolean> {
    return accountIds(await this.#client.listOnce(list)).includes(person.id);
  }

  async #rankAsCollaborator(person: Person): Promise<number> {
    const path = `collaborators/${encodeURIComponent(person.login)}/permission`;
    const found = await this.#client.get(collaborator, path).catch(nothingOn(403, 404));
    // A login that was given up may be someone else's by now.
    return found && String(found.user.id) === person.id ? (ranks[found.permission] ?? 0) : 0;
  }

  async #ownsOrganisation(person: Person): Promise<boolean> {
    const [login, owner] = [person.login, this.#client.repository.owner.login].map(encodeURIComponent);
    const found = await this.#client
      .get(z.object({ is_owner: z.boolean() }), `/users/${login}/orgs/${owner}/permissions`)
      .catch(nothingOn(403, 404, ...redirects));
    return found?.is_owner === true && (await findAccountId(this.#client, person.login)) === person.id;
  }
}

export function hiddenTeam(name: string): string {
  return `The team ${name} cannot be seen. Check its name in policy.allow, and add Steward's account to that team.`;
}

/** What a team may do with the code. */
function teamRank({ permission, units_map }: Team): number {
  return ranks[permission] === admin ? admin : Math.min(write, ranks[units_map?.['repo.code'] ?? ''] ?? 0);
}

function accountIds(accounts: unknown[]): string[] {
  return understood(z.array(identified), accounts, 'list of accounts').map(({ id }) => String(id));
}
