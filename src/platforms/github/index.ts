import type { Person } from '../../domain/person.ts';
import type { Forge } from '../forge.ts';
import type { Source } from '../source.ts';
import { GitHubAccess } from './access.ts';
import { connect } from './connection.ts';
import { readDiscussion, repositoryHome } from './discussion.ts';
import { githubForge } from './forge.ts';
import type { GitHubOptions } from './options.ts';
import { missingPermissions, setupWarnings } from './permissions.ts';
import { poll } from './polling/poll.ts';
import { sourceName, threadAtHome } from './references.ts';
import { edit, find, misplaced, ownPosts, react, removeCopies, send } from './replies.ts';
import { listen } from './webhook/listener.ts';

export type { GitHubOptions };

export interface GitHub extends Source, Forge {
  readonly account: Person;
  /** What the credential lacks under this allow list, each in words that name the fix. It leaves nothing behind. */
  missingPermissions(allow: readonly string[]): Promise<string[]>;
  /** What the repository's own settings keep Steward from doing. */
  setupWarnings(): Promise<string[]>;
}

/** Checks the credential and the repository, and throws a `SetupError` that names the fix if either is wrong. */
export async function connectGitHub(options: GitHubOptions): Promise<GitHub> {
  const connection = await connect(options);
  const { client, account, handles } = connection;
  const { webhook } = options;
  const access = new GitHubAccess(client, options.pollInterval);
  return {
    ...githubForge(connection),
    name: sourceName,
    account,
    hostsRepository: true,
    handles,
    pollInterval: options.pollInterval,
    settleTime: options.settleTime,
    poll: (request) => poll(connection, request),
    ...(webhook && { listen: (receiver) => listen(connection, webhook, receiver) }),
    missingPermissions: (allow) => missingPermissions(connection, allow),
    setupWarnings: () => setupWarnings(connection),
    allows: (person, allow) => access.allows(person, allow),
    idOf: (login) => access.idOf(login),
    threadAt: (reference) => threadAtHome(reference, repositoryHome(connection)),
    read: (thread) => readDiscussion(connection, thread),
    react: (message) => react(client, message),
    send: (reply, permit) => send(client, reply, permit),
    find: (reply) => find(client, account, reply),
    edit: (url, reply) => edit(client, url, reply),
    removeCopies: (reply) => removeCopies(client, account, reply),
    ownPosts: (thread) => ownPosts(client, account, thread),
    misplaced: (thread, comments) => misplaced(client, thread, comments),
  };
}
