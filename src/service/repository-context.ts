import type { AppContext, RepositoryContext } from '../app/context.ts';
import type { ServedRepository } from '../app/repositories/registry.ts';
import type { Settings } from '../config/index.ts';
import { settingsForRepository } from '../config/overrides.ts';
import type { RouterSettings } from '../config/settings.ts';
import { policyFor } from '../ledger/policies.ts';
import type { Router } from '../runner/index.ts';
import type { Mirrors } from './mirrors.ts';

export interface ContextParts {
  readonly settings: Settings;
  readonly mirrors: Pick<Mirrors, 'of'>;
  readonly routerWith: (settings: RouterSettings) => Router;
}

/** Joins what the service shares with what is one repository's own. It makes no request, and touches no disk. */
export function repositoryContext(
  app: AppContext,
  repository: ServedRepository,
  { settings, mirrors, routerWith }: ContextParts,
): RepositoryContext {
  const { key, entry, forge: name } = repository;
  const account = app.accounts.get(name);
  if (!account)
    throw new Error(`${repository.name} is on ${name}, which is not set up. Add it to the settings again.`);
  const { forge, merger } = account.open(entry, key);
  const { workspace, conventions, budgets, agent, router } = settingsForRepository(settings, repository);
  const chats = [...app.sources].filter(([, source]) => !source.hostsRepository);
  return {
    ...{ ...app, key, forge, merger, workspace, conventions, budgets },
    sources: new Map([[name, forge], ...chats]),
    mirror: mirrors.of(key, forge),
    router: routerWith(router),
    model: agent === settings.agent || !agent.model ? undefined : { model: agent.model, price: agent.price },
    policy: (db) => policyFor(db, key),
  };
}
