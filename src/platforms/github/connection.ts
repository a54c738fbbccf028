import type { ListedRepository } from '../forge-account.ts';
import type { ForgeConnection } from '../shared/connection.ts';
import type { RepositoryIds } from '../shared/ids.ts';
import { distrustsNames } from '../shared/threads.ts';
import { HintRepeater } from '../shared/webhook/hints.ts';
import { Checks } from './checks.ts';
import { Client } from './client.ts';
import { entryDetails } from './found.ts';
import type { GitHubIdentity } from './identity.ts';
import type { GitHubAccountOptions } from './options.ts';
import { githubReader } from './reader.ts';
import { githubForgeReferences } from './references.ts';

/** What every part of the source works with. */
export interface Connection extends Pick<GitHubIdentity, 'name' | 'onlyMerges'>, ForgeConnection {
  readonly client: Client;
  readonly checks: Checks;
}

export function connect(
  identity: GitHubIdentity,
  options: GitHubAccountOptions,
  entry: ListedRepository,
  ids: RepositoryIds,
): Connection {
  const { name, account, handles, onlyMerges } = identity;
  const { repository, installation } = entryDetails(entry);
  const client = new Client(identity.accessThrough(installation), ids, repository, distrustsNames(options));
  return {
    ...{ title: 'GitHub', name, account, handles, onlyMerges, options, client, entry },
    references: githubForgeReferences(ids),
    reader: githubReader(client, options.settleTime),
    checks: new Checks(client),
    repeater: new HintRepeater(),
  };
}

export function reconnect(connection: Connection, identity: GitHubIdentity, entry: ListedRepository): void {
  const { repository, installation } = entryDetails(entry);
  connection.entry = entry;
  connection.client.update(identity.accessThrough(installation), repository);
}
