import type { Person } from '../../domain/person.ts';
import type { Forge } from '../forge.ts';
import type { Source } from '../source.ts';
import { allowing, findAccountId, type Memberships } from './access.ts';
import type { ForgeConnection } from './connection.ts';
import { ownPosts, readDiscussion, repositoryHome } from './discussion.ts';
import { poll } from './polling/poll.ts';

/** A forge that is connected: its source, its repository, and what the doctor asks. */
export interface ConnectedForge extends Source, Forge {
  readonly account: Person;
  /** What the credential lacks under this allow list, each in words that name the fix. It leaves nothing behind. */
  missingPermissions(allow: readonly string[]): Promise<string[]>;
  /** What the repository's own settings keep Steward from doing. */
  setupWarnings(): Promise<string[]>;
}

/** All of a forge's source but its writes. */
export function forgeSource(
  connection: ForgeConnection,
  memberships: Memberships,
): Omit<Source, 'react' | 'send' | 'find'> {
  const { client, handles, options, references } = connection;
  return {
    name: client.ids.source,
    hostsRepository: true,
    handles,
    pollInterval: options.pollInterval,
    settleTime: options.settleTime,
    poll: (request) => poll(connection, request),
    allows: allowing(connection, memberships),
    idOf: (login) => findAccountId(client, login),
    threadAt: (reference) => references.threadAtHome(reference, repositoryHome(connection)),
    read: (thread, known) => readDiscussion(connection, thread, known),
    ownPosts: (thread) => ownPosts(connection, thread),
  };
}
