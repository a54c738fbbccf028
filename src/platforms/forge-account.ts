import type { Person } from '../domain/person.ts';
import type { ForgeName, RepositoryKey } from '../domain/repository.ts';
import type { ConnectedForge } from './shared/forge-source.ts';
import type { HintReceiver } from './source.ts';

/** Steward's account on one forge, with all the repositories that it serves. A call that fails throws a `SourceError`. */
export interface ForgeAccount {
  readonly name: ForgeName;
  readonly account: Person;
  readonly pollInterval: number;

  /** What the settings' names and patterns cover, of all that the account can write to. It is whole, or it throws. */
  list(known: readonly KnownRepository[], signal?: AbortSignal): Promise<RepositoryListing>;
  /** Makes no request. The entry may be a stored one, and later listings keep what was opened up to date. */
  open(entry: ListedRepository, key: RepositoryKey): OpenRepository;
  /** For a start or the doctor: a failure of this account's as a `SetupError` that names the fix. */
  asSetupError(error: unknown): unknown;
  /** Takes the webhooks of all repositories on one port. */
  listen?(receiver: HintReceiver): Promise<{ close(): Promise<void> }>;
}

/** It is stored as JSON. */
export interface ListedRepository {
  /** It outlasts a renaming and a transfer, and is `Forge.repositoryId`. */
  readonly id: string;
  /** The forge's number for it, which goes into its key. */
  readonly number: number;
  /** `owner/name` as it is now, in lower case. */
  readonly name: string;
  /** The names in the settings that lead to it. After a renaming they differ from `name`. */
  readonly namedAs: readonly string[];
  readonly url: string;
  /** True unless anyone can read it. */
  readonly isPrivate: boolean;
  readonly archived: boolean;
  /** In seconds, by the forge's clock. */
  readonly createdAt: number;
  /** The id of each account that has owned it, by login in lower case. */
  readonly owners: Readonly<Record<string, number>>;
  /** What only its forge's adapter reads. */
  readonly details: unknown;
}

export interface KnownRepository {
  readonly entry: ListedRepository;
  /** The last listing did not have it. */
  readonly isGone: boolean;
}

export interface RepositoryListing {
  /** By name. Archived ones are here too. */
  readonly repositories: readonly ListedRepository[];
  /** Each name or pattern that gives nothing to serve, and whatever hides repositories. They name the cause and the fix. */
  readonly problems: readonly string[];
  /** What the patterns leave out and why, for the doctor and the log. */
  readonly notes: readonly string[];
}

export interface OpenRepository {
  readonly forge: ConnectedForge;
  /** Merges with GITHUB_MERGE_TOKEN where that is set. Otherwise it is `forge`. */
  readonly merger: ConnectedForge;
}
