import { SetupError } from '../../domain/setup-error.ts';
import type { ForgeAccount, ListedRepository } from '../forge-account.ts';
import { forgeAccount } from '../shared/account/index.ts';
import { listRepositories } from '../shared/account/listing.ts';
import { ForgeError } from '../shared/forge-error.ts';
import { type ConnectedForge, forgeSource } from '../shared/forge-source.ts';
import { isIntact } from '../shared/intact-reply.ts';
import { isRateLimit } from '../source-error.ts';
import { GitHubMemberships } from './access.ts';
import { appIdentity } from './app-identity.ts';
import { openAttachment } from './attachments.ts';
import { githubCheckHint } from './check-hints.ts';
import { connect, type Connection, reconnect } from './connection.ts';
import { githubForge } from './forge.ts';
import { KeyRejected, SignOnNeeded } from './github-error.ts';
import { type GitHubIdentity, tokenIdentity } from './identity.ts';
import type { GitHubAccountOptions } from './options.ts';
import { missingPermissions, setupWarnings } from './permissions.ts';
import { edit, find, misplaced, react, removeCopies, send, showStatus } from './replies.ts';
import { githubSurveyor } from './survey.ts';
import { githubText } from './text.ts';

export type { GitHubAccountOptions };

/** Checks the credentials, and throws a `SetupError` that names the fix if one is wrong. */
export async function connectGitHubAccount(options: GitHubAccountOptions): Promise<ForgeAccount> {
  const fail = (error: unknown): never => {
    throw asSetupError(error, options);
  };
  const { mergeToken: token } = options;
  const signingIn = 'app' in options ? appIdentity(options, options.app) : tokenIdentity(options, options);
  const identity = await signingIn.catch(fail);
  const merging = token
    ? await tokenIdentity(options, { token, variable: 'GITHUB_MERGE_TOKEN', onlyMerges: true }).catch(fail)
    : undefined;
  const mayMerge = new Set<string>();
  return forgeAccount({
    ...{ name: 'github', title: 'GitHub', account: identity.account, options },
    surveyor: githubSurveyor(identity, options.pollInterval),
    now: () => identity.server.now,
    finder: (signal) => identity.finder(signal),
    checkMerger: merging && ((repositories) => checkMerger(merging, repositories, mayMerge)),
    asSetupError: (error) => asSetupError(error, options),
    open(entry, ids) {
      const connection = connect(identity, options, entry, ids);
      const forMerging = merging && connect(merging, options, entry, ids);
      const forge = connectedForge(connection);
      return {
        ...{ connection, forge },
        merger: forMerging ? connectedForge(forMerging) : forge,
        checkHint: githubCheckHint(connection.client),
        update(listed) {
          reconnect(connection, identity, listed);
          if (forMerging) reconnect(forMerging, merging, listed);
        },
      };
    },
  });
}

function connectedForge(connection: Connection): ConnectedForge {
  const { client, account } = connection;
  return {
    ...githubForge(connection),
    ...forgeSource(connection, new GitHubMemberships(client)),
    account,
    get repository() {
      return connection.entry.name;
    },
    missingPermissions: (allow) => missingPermissions(connection, allow),
    setupWarnings: () => setupWarnings(connection),
    requestLabel: connection.options.label,
    openAttachment: (thread, address, signal) => openAttachment(client, thread, address, signal),
    isIntact: (url, reply) => isIntact(connection, githubText.safeBody, url, reply),
    react: (message) => react(client, message),
    send: (reply, permit) => send(client, reply, permit),
    find: (reply) => find(client, account, reply),
    edit: (url, reply) => edit(client, url, reply),
    showStatus: (status) => showStatus(client, status),
    removeCopies: (reply) => removeCopies(client, account, reply),
    misplaced: (thread, comments) => misplaced(client, thread, comments),
  };
}

/** `passed` remembers the repositories that it can write to, so that a listing asks only about the others. */
async function checkMerger(
  merging: GitHubIdentity,
  repositories: readonly ListedRepository[],
  passed: Set<string>,
): Promise<string[]> {
  const open = repositories.filter(({ id, archived }) => !archived && !passed.has(id));
  if (open.length === 0) return [];
  const selectors = open.map(({ name }) => name);
  try {
    const request = { setting: 'github.repository', selectors, known: [] };
    const { repositories: writable, problems } = await listRepositories(merging.finder(), request);
    for (const { id } of writable) passed.add(id);
    return problems
      .slice(0, 1)
      .map((first) => `Steward cannot merge in ${problems.length} of its repositories. ${first}`);
  } catch (error) {
    if (error instanceof ForgeError) return [`${merging.name} cannot be checked: ${error.message}`];
    throw error;
  }
}

function asSetupError(error: unknown, options: GitHubAccountOptions): unknown {
  if (!(error instanceof ForgeError)) return error;
  if (error instanceof KeyRejected) return new SetupError('settings', error.message);
  if (error instanceof SignOnNeeded)
    return new SetupError(
      'settings',
      `The token cannot reach ${options.repositories.join(', ')}. ${error.message}`,
    );
  const reason = error.message.replace(/\s+/g, ' ').replace(/\.$/, '').slice(0, 400);
  if (isRateLimit(error)) return new SetupError('machine', `${reason}. Start Steward again after that.`);
  return new SetupError(
    'machine',
    `Cannot use GitHub's API at ${options.apiUrl}: ${reason}. Check github.apiUrl, the network and any HTTPS_PROXY.`,
  );
}
