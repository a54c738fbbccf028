import type { ForgeOptions } from '../shared/connection.ts';
import { type ConnectedForge, forgeSource } from '../shared/forge-source.ts';
import type { RepositoryIds } from '../shared/ids.ts';
import { GiteaMemberships } from './access.ts';
import type { GiteaAccount } from './account.ts';
import { giteaCheckHint } from './checks.ts';
import { connect } from './connection.ts';
import { giteaForge } from './forge.ts';
import { missingPermissions, setupWarnings } from './permissions.ts';
import { edit, find, react, removeCopies, send } from './replies.ts';

/** Checks the token and the repository, and throws a `SetupError` that names the fix if either is wrong. */
export async function connectGitea(
  gitea: GiteaAccount,
  ids: RepositoryIds,
  options: ForgeOptions,
): Promise<ConnectedForge> {
  const connection = await connect(gitea, ids, options);
  const { client, account } = connection;
  const memberships = new GiteaMemberships(client);
  return {
    ...giteaForge(connection),
    ...forgeSource(connection, memberships, giteaCheckHint),
    account,
    missingPermissions: (allow) => missingPermissions(client, memberships, allow),
    setupWarnings: () => setupWarnings(client),
    react: (message) => react(client, message),
    send: (reply, permit) => send(connection, reply, permit),
    find: (reply) => find(connection, reply),
    edit: (url, reply) => edit(client, url, reply),
    removeCopies: (reply) => removeCopies(connection, reply),
  };
}
