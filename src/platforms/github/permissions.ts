import { z } from 'zod';
import { answered } from '../shared/forge-error.ts';
import type { Connection } from './connection.ts';

const levels = ['read', 'write', 'admin'];

interface NeededPermission {
  /** As the API names it. */
  readonly key: string;
  /** As GitHub's settings pages name it. */
  readonly title: string;
  readonly level: 'read' | 'write';
  readonly purpose: string;
  /** A read that only this permission allows on a private repository. */
  readonly probe?: string;
  /** Where only this permission allows a POST. */
  readonly writeProbe?: string;
}

function needs(branch: string): NeededPermission[] {
  const commit = `commits/${encodeURIComponent(branch)}`;
  return [
    { key: 'contents', title: 'Contents', level: 'write', purpose: 'fetch and push', writeProbe: 'git/refs' },
    {
      key: 'issues',
      title: 'Issues',
      level: 'write',
      purpose: 'read, answer and label requests',
      writeProbe: 'issues',
    },
    {
      key: 'pull_requests',
      title: 'Pull requests',
      level: 'write',
      purpose: 'open them and resolve review threads',
      writeProbe: 'pulls',
    },
    {
      key: 'actions',
      title: 'Actions',
      level: 'read',
      purpose: 'follow CI and read its logs',
      probe: 'actions/runs',
    },
    {
      key: 'statuses',
      title: 'Commit statuses',
      level: 'read',
      purpose: 'follow CI',
      probe: `${commit}/status`,
    },
    // Fine-grained tokens have no such permission, and Steward reads Actions in its place.
    { key: 'checks', title: 'Checks', level: 'read', purpose: 'follow CI' },
  ];
}

const members: NeededPermission = {
  key: 'members',
  title: 'Members',
  level: 'read',
  purpose: 'see who is in a team',
};

const forMerging = ['contents', 'pull_requests'];

export const fineGrainedAdvice =
  'A fine-grained token works only if its resource owner is the owner of the repository, who has approved it. ' +
  'An account that is only a collaborator needs a classic token with the scope "repo".';

/** What the credential lacks, each with its fix. It leaves nothing behind on GitHub. */
export async function missingPermissions(
  connection: Connection,
  allow: readonly string[],
): Promise<string[]> {
  const { name, client, onlyMerges } = connection;
  const teams = allow.flatMap((entry) => /^team:(.+)/i.exec(entry)?.[1] ?? []);
  const grants = await client.access.grants(client.repository);
  const onRepository = needs(client.repository.default_branch).filter(
    ({ key }) => !onlyMerges || forMerging.includes(key),
  );
  const lacks = ({ title, level, purpose }: NeededPermission): string =>
    `Give ${name} the permission "${title}: ${level}", to ${purpose}.`;

  const missing: string[] = [];
  switch (grants.kind) {
    case 'app':
      return [...onRepository, ...(teams.length > 0 ? [members] : [])]
        .filter(({ key, level }) => levels.indexOf(grants.permissions[key] ?? '') < levels.indexOf(level))
        .map((need) => `${lacks(need)} Then accept the change on its installation.`);
    case 'classic': {
      const enough = client.repository.private ? ['repo'] : ['repo', 'public_repo'];
      if (!enough.some((scope) => grants.scopes.includes(scope)))
        missing.push(`Give ${name} the scope "repo", to push and reply.`);
      break;
    }
    case 'unstated': {
      const refused: NeededPermission[] = [];
      for (const need of onRepository) {
        if (need.probe && (await isRefused(connection, need.probe))) refused.push(need);
        if (need.writeProbe && !(await mayPost(connection, need.writeProbe))) refused.push(need);
      }
      missing.push(...refused.map(lacks));
      if (refused.some(({ key }) => key === 'contents')) missing.push(fineGrainedAdvice);
    }
  }
  for (const team of teams) {
    const [organisation, slug] = team.split('/').map(encodeURIComponent);
    if (!(await isRefused(connection, `/orgs/${organisation}/teams/${slug}/members`))) continue;
    const right = grants.kind === 'classic' ? 'the scope "read:org"' : 'the permission "Members: read"';
    missing.push(
      `The team ${team} cannot be seen. Check its name in policy.allow, and give ${name} ${right}.`,
    );
  }
  return missing;
}

/** What is worth telling the operator, though Steward can work. */
export async function setupWarnings(connection: Connection): Promise<string[]> {
  return [...(await issuesWarning(connection)), ...(await rerunWarning(connection))];
}

async function rerunWarning({ name, client }: Connection): Promise<string[]> {
  const grants = await client.access.grants(client.repository);
  // No run has this id, so a token that has the permission gets 404.
  const isProbeRefused = (): Promise<boolean> =>
    client
      .inWriteLane(undefined, (write) => write('POST', 'actions/runs/0/rerun-failed-jobs', {}))
      .then(
        () => false,
        (error: unknown) => answered(error, 403),
      );
  const lacks =
    grants.kind === 'app'
      ? grants.permissions.actions !== 'write'
      : grants.kind === 'unstated' && (await isProbeRefused());
  return lacks
    ? [`Steward cannot rerun a flaky job. To let it, give ${name} the permission "Actions: write".`]
    : [];
}

async function issuesWarning({ client }: Connection): Promise<string[]> {
  const features = z.object({ has_issues: z.boolean().optional() });
  const { has_issues: hasIssues } = await client.get(features, `/repositories/${client.repository.id}`);
  if (hasIssues !== false) return [];
  return [
    `Issues are switched off in ${client.repository.full_name}, so on GitHub Steward can be asked only in pull requests, ` +
      'and can open no issue. Switch them on under Settings → General → Features.',
  ];
}

/** GitHub checks the permission before the body, and an empty body creates nothing. */
async function mayPost({ client }: Connection, path: string): Promise<boolean> {
  try {
    await client.inWriteLane(undefined, (write) => write('POST', path, {}));
    return true;
  } catch (error) {
    if (answered(error, 403, 404)) return false;
    // An empty repository gives 409, and one without issues 410.
    if (answered(error, 400, 409, 410, 422)) return true;
    throw error;
  }
}

async function isRefused({ client }: Connection, path: string): Promise<boolean> {
  try {
    await client.get(z.unknown(), path, { fresh: true, query: { per_page: 1 } });
    return false;
  } catch (error) {
    if (answered(error, 403, 404)) return true;
    // An empty repository has no commit to read.
    if (answered(error, 409, 422)) return false;
    throw error;
  }
}
