import { z } from 'zod';
import { groupsIn } from '../shared/allow-list.ts';
import { answered, nothingOn } from '../shared/forge-error.ts';
import { type GiteaMemberships, hiddenTeam } from './access.ts';
import type { GiteaClient } from './client.ts';

/** The scopes that Gitea's refusal asks for, if it is about those. */
export function scopeMissedBy(error: unknown): string | undefined {
  return answered(error, 403) ? /required=\[([\w: ]+)\]/.exec(error.message)?.[1] : undefined;
}

export function giveScope(scope: string): string {
  return `GITEA_TOKEN lacks the scope "${scope}". Make a token with write:repository, write:issue, read:user and read:organization.`;
}

/** What the token lacks, each with its fix. It leaves nothing behind on Gitea. */
export async function missingPermissions(
  client: GiteaClient,
  memberships: GiteaMemberships,
  allow: readonly string[],
): Promise<string[]> {
  const groups = groupsIn(allow);
  // Gitea checks the scope before the body, and an empty body creates nothing.
  const post = (path: string): Promise<unknown> =>
    client.inWriteLane(undefined, (write) => write('POST', path, {}));
  const probes = [post('pulls'), post('issues')];
  if (groups.length > 0) probes.push(client.get(z.unknown(), `/orgs/${client.repository.owner.login}`));
  const scopes = await Promise.all(
    probes.map((probe) =>
      probe.then(
        () => undefined,
        (error: unknown) => scopeMissedBy(error) ?? nothingOn(404, 409, 422)(error),
      ),
    ),
  );
  const missing = scopes.flatMap((scope) => (scope ? giveScope(scope) : []));
  if (missing.length > 0) return missing;

  for (const entry of groups) {
    const [kind, name = ''] = entry.split(':');
    if (kind === 'team') {
      if (!(await memberships.membersOfTeam(name))) missing.push(hiddenTeam(name));
      continue;
    }
    for (const team of await memberships.teamsInTheWay(name))
      missing.push(
        `${entry} leaves people out, since Steward cannot see who is in the team ${team}. Add its account to that team.`,
      );
    if (/admin|maintain/.test(name) && !client.repository.permissions.admin)
      missing.push(
        `${entry} leaves collaborators out, since only an admin sees their level. Make Steward's account one, or list them by login.`,
      );
  }
  return missing;
}

/** What is worth telling the operator, though Steward can work. */
export async function setupWarnings(client: GiteaClient): Promise<string[]> {
  const { full_name, has_issues, has_pull_requests } = await client.readRepository();
  return [...(has_issues ? [] : ['Issues']), ...(has_pull_requests ? [] : ['Pull requests'])].map(
    (unit) =>
      `${unit} are switched off in ${full_name}, so Steward can neither read nor open any. Switch them on under Settings → Advanced Settings.`,
  );
}
