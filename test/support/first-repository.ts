import { SetupError } from '../../src/domain/setup-error.ts';
import type { ForgeAccount } from '../../src/platforms/forge-account.ts';

/** An account's first repository, as a source that listens by itself. It is refused as a start would refuse it. */
export async function openFirst(account: ForgeAccount, key: string = account.name) {
  const { repositories, problems } = await account.list([]).catch((error) => {
    throw account.asSetupError(error);
  });
  const entry = repositories.find(({ archived }) => !archived);
  if (!entry) throw new SetupError('settings', problems.join('\n'));
  return { ...account.open(entry, key).forge, listen: account.listen };
}
