import type { Person } from '../domain/person.ts';
import type { ForgeName, RepositoryKey } from '../domain/repository.ts';
import type { Thread, ThreadId } from '../domain/thread.ts';
import type { ConnectedForge } from './shared/forge-source.ts';
import type { HintReceiver, PollRequest } from './source.ts';

/** Steward's account on one forge, with all the repositories that it serves. A call that fails throws a `SourceError`. */
export interface ForgeAccount {
  readonly name: ForgeName;
  readonly account: Person;
  readonly pollInterval: number;
  /** Its forge has not answered since the start. Each listing tries again, and all else throws. */
  readonly isAwaited?: boolean;

  /** What the settings' names and patterns cover, of all that the account can write to. It is whole, or it throws. */
  list(known: readonly KnownRepository[], signal?: AbortSignal): Promise<RepositoryListing>;
  /** Asked once in each poll. `hasFailures` says that some repository cannot be read. */
  isListingDue(hasFailures: boolean): boolean;
  /** Makes no request. The entry may be a stored one, and later listings keep what was opened up to date. */
  open(entry: ListedRepository, key: RepositoryKey): OpenRepository;
  /** Says, in a few requests however many repositories there are, which of them need a poll. */
  survey(request: SurveyRequest): Promise<Survey>;
  /** Looks at the next share of what tickets watch, for conflicts and checks. Nothing if none is due. */
  glance(request: GlanceRequest): Promise<GlanceResult | undefined>;
  /** For a start or the doctor: a failure of this account's as a `SetupError` that names the fix. */
  asSetupError(error: unknown): unknown;
  /** Takes the webhooks of all repositories on one port. A hint with no repository asks for a listing. */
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

export interface SurveyedRepository {
  readonly key: RepositoryKey;
  readonly entry: ListedRepository;
  /** From its last stored batch. */
  readonly cursor: string | undefined;
  readonly watched: readonly ThreadId[];
  /** It is not being read, and its last poll did not fail. */
  readonly isReady: boolean;
}

export interface SurveyRequest {
  /** From the last stored survey. */
  readonly cursor: string | undefined;
  /** All that are served. */
  readonly repositories: readonly SurveyedRepository[];
  /** A start must read all that may have changed, and nothing in turn. */
  readonly isStarting: boolean;
  readonly signal: AbortSignal;
}

export interface Survey {
  readonly cursor: string;
  /** For repositories that have none. They are stored together with `cursor`, before any poll. */
  readonly firstCursors: ReadonlyMap<RepositoryKey, string>;
  readonly due: readonly DuePoll[];
  /** These go by other names than their entries say, and must not be read before a new listing. */
  readonly misnamed: readonly RepositoryKey[];
  /** It has seen something that the last listing did not have. */
  readonly needsListing?: boolean;
  /** Why the forge did not answer for some repositories. They are polled in turn meanwhile. */
  readonly trouble?: string;
}

export interface DuePoll {
  readonly key: RepositoryKey;
  readonly isBrief: boolean;
}

export interface RepositoryPollRequest extends PollRequest {
  /** It reads the lists of changes, and visits no thread in turn. */
  readonly isBrief?: boolean;
}

export interface GlanceRequest extends Pick<SurveyRequest, 'repositories' | 'signal'> {
  /** From the last stored result. */
  readonly cursor: string | undefined;
  knownThread(thread: ThreadId): Promise<Thread | undefined>;
  watchesDefaultBranch(key: RepositoryKey): Promise<boolean>;
}

/** The hints are stored together with the cursor. */
export interface GlanceResult {
  readonly cursor: string;
  readonly hints: readonly { readonly key: RepositoryKey; readonly hint: string }[];
}
