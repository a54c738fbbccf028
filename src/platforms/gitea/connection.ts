import { z } from 'zod';
import { SetupError } from '../../domain/setup-error.ts';
import { addresseeOf } from '../../intake/mentions.ts';
import type { ForgeConnection, ForgeOptions } from '../shared/connection.ts';
import { answered, ForgeError, redirects } from '../shared/forge-error.ts';
import type { RepositoryIds } from '../shared/ids.ts';
import { HintRepeater } from '../shared/webhook/hints.ts';
import { type GiteaAccount, understood } from './account.ts';
import { GiteaChecks } from './checks.ts';
import { GiteaClient } from './client.ts';
import { giteaReferences } from './conventions.ts';
import { type GiteaRepository, repositorySchema } from './payloads.ts';
import { giveScope, scopeMissedBy } from './permissions.ts';
import { GiteaReader } from './reader.ts';

export interface GiteaConnection extends ForgeConnection {
  readonly client: GiteaClient;
  /** Of Steward's account, as it wants commits to show it. */
  readonly email: string;
}

export async function connect(
  gitea: GiteaAccount,
  ids: RepositoryIds,
  options: ForgeOptions,
): Promise<GiteaConnection> {
  try {
    const { data } = await gitea.request({ method: 'GET', path: '/user' });
    const { login, email } = understood(z.object({ login: z.string(), email: z.string() }), data, 'account');
    if (addresseeOf(`@${login}`, [login]) !== 'steward') {
      const fix = 'Give that account a name of letters, digits, - and _ only.';
      throw new SetupError('settings', `Steward would not notice a mention of @${login}. ${fix}`);
    }
    const client = new GiteaClient(gitea, ids, await usableRepository(gitea, login, options.repository));
    return {
      ...{ title: 'Gitea', options, client, email, handles: [login] },
      account: understood(client.schemas.person, data, 'account'),
      references: giteaReferences(ids),
      reader: new GiteaReader(client, options.settleTime),
      checks: new GiteaChecks(client),
      repeater: new HintRepeater(),
    };
  } catch (error) {
    throw error instanceof ForgeError ? setupProblem(error, gitea) : error;
  }
}

async function usableRepository(gitea: GiteaAccount, login: string, name: string): Promise<GiteaRepository> {
  const { data } = await gitea.request({ method: 'GET', path: `/repos/${name}` }).catch((error: unknown) => {
    if (answered(error, ...redirects))
      throw new SetupError(
        'settings',
        `${name} was renamed or transferred. Set gitea.repository to its new name.`,
      );
    if (!answered(error, 404)) throw error;
    const fix =
      'Check gitea.repository, that the account has access to it, and that the token is not limited to public ones.';
    throw new SetupError(
      'settings',
      `The repository ${name} was not found, or ${login} cannot see it (404). ${fix}`,
    );
  });
  const repository = understood(repositorySchema, data, 'repository');
  if (repository.archived)
    throw new SetupError('settings', `${name} is archived. Unarchive it, or change gitea.repository.`);
  if (!repository.permissions.push)
    throw new SetupError('settings', `${login} cannot push to ${name}. Give that account write access.`);
  return repository;
}

function setupProblem(error: ForgeError, { url }: GiteaAccount): SetupError {
  const scope = scopeMissedBy(error);
  if (scope) return new SetupError('settings', giveScope(scope));
  const reason = error.message.replace(/\s+/g, ' ').replace(/\.$/, '').slice(0, 400);
  if (error.status === 401)
    return new SetupError(
      'settings',
      "Gitea rejected GITEA_TOKEN (401). Set it to an access token of Steward's account.",
    );
  if (error.status === 403) return new SetupError('settings', `GITEA_TOKEN is refused. ${reason}.`);
  return new SetupError(
    'machine',
    `Cannot use Gitea's API at ${url}: ${reason}. Check gitea.url, the network and any HTTPS_PROXY.`,
  );
}
