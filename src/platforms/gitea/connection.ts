import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { findAddressee } from '../../intake/mentions.ts';
import type { ListedRepository } from '../forge-account.ts';
import type { AccountOptions, ForgeConnection } from '../shared/connection.ts';
import { ForgeError } from '../shared/forge-error.ts';
import type { RepositoryIds } from '../shared/ids.ts';
import { distrustsNames } from '../shared/threads.ts';
import { HintRepeater } from '../shared/webhook/hints.ts';
import { type GiteaApi, understood } from './api.ts';
import { GiteaChecks } from './checks.ts';
import { GiteaClient } from './client.ts';
import { giteaReferences } from './conventions.ts';
import { repositoryIn } from './finder.ts';
import { giveScope, scopeMissedBy } from './permissions.ts';
import { GiteaReader } from './reader.ts';

export interface GiteaIdentity {
  readonly account: Person;
  /** Of Steward's account, as it wants commits to show it. */
  readonly email: string;
}

export interface GiteaConnection extends ForgeConnection, GiteaIdentity {
  readonly client: GiteaClient;
}

export async function signIn(api: GiteaApi): Promise<GiteaIdentity> {
  const { data } = await api.request({ method: 'GET', path: '/user' });
  const { login, email } = understood(z.object({ login: z.string(), email: z.string() }), data, 'account');
  if (findAddressee(`@${login}`, [login]) !== 'steward') {
    const fix = 'Give that account a name of letters, digits, - and _ only.';
    throw new SetupError('settings', `Steward would not notice a mention of @${login}. ${fix}`);
  }
  return { account: understood(api.schemas.person, data, 'account'), email };
}

export function connect(
  api: GiteaApi,
  { options, ...identity }: GiteaIdentity & { readonly options: AccountOptions },
  entry: ListedRepository,
  ids: RepositoryIds,
): GiteaConnection {
  const client = new GiteaClient(api, ids, repositoryIn(entry), distrustsNames(options));
  return {
    ...{ ...identity, title: 'Gitea', options, client, entry, handles: [identity.account.login] },
    references: giteaReferences(ids),
    reader: new GiteaReader(client, options.settleTime),
    checks: new GiteaChecks(client),
    repeater: new HintRepeater(),
  };
}

export function asSetupError(error: unknown, { url }: GiteaApi): unknown {
  if (!(error instanceof ForgeError)) return error;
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
