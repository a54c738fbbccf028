import { SetupError } from '../../../domain/setup-error.ts';
import type { ForgeAccount, KnownRepository, RepositoryListing } from '../../forge-account.ts';

/** A listing for a start or the doctor. If it fails or leaves nothing to serve, a `SetupError` names the fix. */
export async function listAtStart(
  account: ForgeAccount,
  known: readonly KnownRepository[] = [],
): Promise<RepositoryListing> {
  const listing = await account.list(known).catch((error: unknown) => {
    throw account.asSetupError(error);
  });
  if (listing.repositories.some(({ archived }) => !archived)) return listing;
  throw new SetupError('settings', listing.problems.join('\n'));
}
