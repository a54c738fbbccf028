import { findRepository } from '../../ledger/repositories.ts';
import type { Terms } from '../../runner/control-api.ts';
import type { RepositoryContext } from '../context.ts';
import { settingsMeanwhile } from '../effective-settings.ts';
import { checkoutDirectoryName } from './directory-name.ts';

export async function readTerms(repo: RepositoryContext, isFork: boolean): Promise<Terms> {
  const { ledger, budgets, model } = repo;
  const { workspace } = await settingsMeanwhile(repo);
  const isPrivate = (await findRepository(ledger.db, repo.key))?.isPrivate ?? false;
  return { repository: checkoutDirectoryName(repo), workspace, isFork, isPrivate, budgets, model };
}
