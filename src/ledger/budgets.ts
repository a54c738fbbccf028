import type { Budgets } from '../domain/budgets.ts';
import { overrideFor, type RepositoryKey, type RepositorySelector } from '../domain/repository.ts';
import type { OwnModels } from '../domain/usage.ts';
import type { Db } from './database.ts';
import { findRepository } from './repositories.ts';

/** The budgets of one settings file. Its overrides are whole, and the narrowest comes first. */
export interface FileBudgets {
  readonly budgets: Budgets;
  readonly repositories?: readonly (RepositorySelector & {
    readonly budgets: Budgets;
    readonly ownModels?: OwnModels;
  })[];
}

export interface BudgetsInForce extends FileBudgets {
  /** The file as it was last saved, if the service has read it again. Only its cost caps count. */
  readonly saved?: FileBudgets;
}

export function withCaps(budgets: Budgets, { ticketCost, dailyCost, writtenCaps }: Budgets): Budgets {
  return { ...budgets, ticketCost, dailyCost, writtenCaps };
}

export function hasOverrides({ repositories = [], saved }: BudgetsInForce): boolean {
  return repositories.length > 0 || (saved?.repositories ?? []).length > 0;
}

/** A repository's own, or else the service's. */
export async function budgetsFor(
  from: BudgetsInForce & { readonly db: Db },
  key: RepositoryKey | null | undefined,
): Promise<Budgets> {
  const repository = key && hasOverrides(from) ? await findRepository(from.db, key) : undefined;
  if (!repository) return from.budgets;
  const own = ({ budgets, repositories = [] }: FileBudgets): Budgets =>
    overrideFor(repositories, repository)?.budgets ?? budgets;
  return withCaps(own(from), own(from.saved ?? from));
}
