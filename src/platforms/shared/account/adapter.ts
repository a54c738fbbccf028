// What the code in this folder needs of a forge's adapter.
import type { Person } from '../../../domain/person.ts';
import type { ForgeName } from '../../../domain/repository.ts';
import type { ListedRepository, OpenRepository } from '../../forge-account.ts';
import type { AccountOptions, ForgeConnection } from '../connection.ts';
import type { RepositoryIds } from '../ids.ts';
import type { CheckHint } from '../webhook/deliveries.ts';
import type { Glance, GlancePace, GlanceSubject } from './glances.ts';
import type { RepositoryFinder } from './listing.ts';
import type { ChangeRequest, Changes } from './survey.ts';

export interface AccountAdapter {
  readonly name: ForgeName;
  /** The forge's name in a sentence. */
  readonly title: string;
  readonly account: Person;
  readonly options: AccountOptions;
  readonly surveyor: Surveyor;
  /** The forge's clock at its latest answer, in seconds. */
  now(): number;
  finder(signal?: AbortSignal): RepositoryFinder;
  /** What a second credential lacks for these repositories, each in words that name the fix. */
  checkMerger?(repositories: readonly ListedRepository[]): Promise<string[]>;
  open(entry: ListedRepository, ids: RepositoryIds): ConnectedRepository;
  asSetupError(error: unknown): unknown;
}

/** The forge's cheapest ways to ask about many repositories. What it fails to answer for is left out, and throws nothing. */
export interface Surveyor {
  changes(request: ChangeRequest): Promise<Changes>;
  /** How many repositories with no sign of a change are read in a poll. It may be a fraction. */
  readonly quietPerPoll: number;
  /** By the subjects' ids. */
  glance(subjects: readonly GlanceSubject[], signal: AbortSignal): Promise<Map<string, Glance>>;
  readonly glancePace: GlancePace;
}

export interface ConnectedRepository extends OpenRepository {
  readonly connection: ForgeConnection;
  readonly checkHint: CheckHint;
  /** Takes in what a later listing says. */
  update(entry: ListedRepository): void;
}
