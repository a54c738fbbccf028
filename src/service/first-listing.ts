// What a start, and the doctor, make of an account's repositories.
import { asKnownRepositories, reconciled } from '../app/repositories/changes.ts';
import { type OverrideFault, overrideFaults } from '../app/repositories/problems.ts';
import { type ScheduleFault, scheduleFaults } from '../app/schedules/adopt-schedules.ts';
import type { Settings } from '../config/index.ts';
import { configuredForges, soleRepository } from '../config/repository.ts';
import { type ForgeName, forgeNames, isPolled } from '../domain/repository.ts';
import { SetupError } from '../domain/setup-error.ts';
import type { RecordedRepository } from '../ledger/repositories.ts';
import type { ForgeAccount, RepositoryListing } from '../platforms/forge-account.ts';
import { awaitedAccount } from './awaited-account.ts';

export interface FirstListing {
  readonly account: ForgeAccount;
  readonly listing: RepositoryListing;
  readonly served: readonly RecordedRepository[];
  /** The listing's, and for each repository that would be taken for another. */
  readonly problems: readonly string[];
  readonly overrides: readonly OverrideFault[];
  readonly schedules: readonly ScheduleFault[];
}

/** It stores nothing. `recorded` is all that the ledger knows, on any forge. */
export async function firstListing(
  account: ForgeAccount,
  recorded: readonly RecordedRepository[],
  settings: Settings,
): Promise<FirstListing> {
  const own = recorded.filter(({ forge }) => forge === account.name);
  const listing = await account.list(asKnownRepositories(own)).catch((error: unknown) => {
    throw account.asSetupError(error);
  });
  const { repositories, refusals } = reconciled(
    account.name,
    own,
    listing.repositories,
    configuredForges(settings).length > 1,
  );
  const served = repositories.filter(isPolled);
  refuseAnother(served, recorded, settings);
  const problems = [...listing.problems, ...refusals];
  const overrides = settings.repositories.filter(({ forge }) => forge === account.name);
  const schedules = settings.schedules.filter(({ repository }) => repository.forge === account.name);
  return {
    ...{ account, listing, served, problems },
    overrides: overrideFaults(overrides, repositories, problems),
    schedules: scheduleFaults(schedules, repositories),
  };
}

/** A forge that is down is awaited, as long as the other has something to serve. Wrong settings refuse the start. */
export async function firstListings(
  connect: (forge: ForgeName) => Promise<ForgeAccount>,
  recorded: readonly RecordedRepository[],
  settings: Settings,
): Promise<{ listings: FirstListing[]; awaited: ForgeAccount[] }> {
  const outcomes = await Promise.all(
    forgeNames.map(async (name) => {
      const section = settings[name];
      if (!section) return {};
      try {
        return { listing: await firstListing(await connect(name), recorded, settings) };
      } catch (failure) {
        if (!(failure instanceof SetupError) || failure.about !== 'machine') throw failure;
        return {
          absence: { name, failure, pollInterval: section.pollInterval, connect: () => connect(name) },
        };
      }
    }),
  );
  const listings = outcomes.flatMap(({ listing }) => listing ?? []);
  const absences = outcomes.flatMap(({ absence }) => absence ?? []);
  const [absent] = absences;
  if (absent && listings.every(({ served }) => served.length === 0)) throw absent.failure;
  checkServable(listings);
  return { listings, awaited: absences.map(awaitedAccount) };
}

/** One name in place of another is most likely a copied settings file, and every open ticket would be left waiting. */
function refuseAnother(
  [only]: readonly RecordedRepository[],
  recorded: readonly RecordedRepository[],
  settings: Settings,
): void {
  const [earlier] = recorded;
  if (!only || !earlier || !soleRepository(settings)) return;
  if (recorded.some(({ key, name }) => key === only.key || name === only.name)) return;
  throw new SetupError(
    'settings',
    `${settings.stateDir} holds the records of ${earlier.name}, and ${only.name} is another repository. ` +
      `Give it its own stateDir, or list both in ${only.forge}.repository.`,
  );
}

/** A start goes on past a repository that fails, unless none is left, or an override or a schedule would hold nowhere. */
export function checkServable(listings: readonly FirstListing[]): void {
  if (listings.every(({ served }) => served.length === 0))
    throw new SetupError('settings', listings.flatMap(({ problems }) => problems).join('\n'));
  const unknown = listings
    .flatMap(({ overrides, schedules }) => [...overrides, ...schedules])
    .filter(({ isUnknown }) => isUnknown);
  if (unknown.length > 0) throw new SetupError('settings', unknown.map(({ message }) => message).join('\n'));
}
