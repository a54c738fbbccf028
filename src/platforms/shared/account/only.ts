import type { ForgeAccount } from '../../forge-account.ts';
import type { ConnectedForge } from '../forge-source.ts';
import { listAtStart } from './first-listing.ts';

/** The first repository of an account, as a source that listens by itself. */
export async function openOnly(account: ForgeAccount, key: string = account.name): Promise<ConnectedForge> {
  const [entry] = (await listAtStart(account)).repositories;
  if (!entry) throw new Error('The listing is empty.');
  return { ...account.open(entry, key).forge, listen: account.listen?.bind(account) };
}
