import { type ConnectedForge, forgeSource } from '../shared/forge-source.ts';
import { GitHubMemberships } from './access.ts';
import { githubCheckHint } from './check-hints.ts';
import { connect } from './connection.ts';
import { githubForge } from './forge.ts';
import type { GitHubOptions } from './options.ts';
import { missingPermissions, setupWarnings } from './permissions.ts';
import { edit, find, misplaced, react, removeCopies, send } from './replies.ts';

export type { GitHubOptions };

/** Checks the credential and the repository, and throws a `SetupError` that names the fix if either is wrong. */
export async function connectGitHub(options: GitHubOptions): Promise<ConnectedForge> {
  const connection = await connect(options);
  const { client, account } = connection;
  return {
    ...githubForge(connection),
    ...forgeSource(connection, new GitHubMemberships(client), githubCheckHint(client)),
    account,
    missingPermissions: (allow) => missingPermissions(connection, allow),
    setupWarnings: () => setupWarnings(connection),
    react: (message) => react(client, message),
    send: (reply, permit) => send(client, reply, permit),
    find: (reply) => find(client, account, reply),
    edit: (url, reply) => edit(client, url, reply),
    removeCopies: (reply) => removeCopies(client, account, reply),
    misplaced: (thread, comments) => misplaced(client, thread, comments),
  };
}
