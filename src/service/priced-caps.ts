import type { Settings } from '../config/index.ts';
import { settingsForRepository } from '../config/overrides.ts';
import type { Secrets } from '../config/secrets.ts';
import type { RepositorySettings } from '../config/settings.ts';
import { type Budgets, writtenCapOver } from '../domain/budgets.ts';
import { overrideFor } from '../domain/repository.ts';
import { SetupError } from '../domain/setup-error.ts';
import type { Cap } from '../domain/usage.ts';
import { modelEndpoint, type ModelSettings } from '../gateway/endpoint.ts';
import { hasPrice } from '../gateway/prices.ts';
import type { FileBudgets } from '../ledger/budgets.ts';

/** Refuses a written cap that could never be reached, since the gateway knows no price for the model. `saved` has the caps. */
export function checkCapsArePriced(
  settings: Settings,
  { agentEnv, routerEnv }: Pick<Secrets, 'agentEnv' | 'routerEnv'>,
  saved: FileBudgets = settings,
): void {
  function check({ agent, router }: RepositorySettings, budgets: Budgets, place: string): void {
    // The service's daily cap counts this repository's work too, whatever its own says.
    const capOver = (role: 'agent' | 'router'): Cap | undefined =>
      writtenCapOver(role, budgets) ?? writtenCapOver('router', saved.budgets);
    const own = agent === settings.agent ? '' : `${place}agent`;
    if (settings.maxWorkers > 0) checkPriced(own || 'agent', { ...agent, env: agentEnv }, capOver('agent'));
    checkPriced(
      (router.model !== settings.router.model && own) || 'router',
      { ...router, env: routerEnv },
      capOver('router'),
    );
  }
  check(settings, saved.budgets, '');
  for (const { forge, pattern: name } of [...settings.repositories, ...(saved.repositories ?? [])]) {
    const repository = { forge, name, formerNames: [] };
    const { budgets } = overrideFor(saved.repositories ?? [], repository) ?? saved;
    check(settingsForRepository(settings, repository), budgets, `repositories.${name}.`);
  }
}

/** Outside the gateway, an agent reports its own cost. */
export function lacksPrice(settings: ModelSettings): boolean {
  const endpoint = modelEndpoint(settings);
  return endpoint !== undefined && !hasPrice(endpoint);
}

export function checkPriced(section: string, settings: ModelSettings, cap: Cap | undefined): void {
  if (!cap || !lacksPrice(settings)) return;
  throw new SetupError(
    'settings',
    `budgets.${cap} is set, but Steward knows no price for ${settings.model ?? `the model that ${settings.use} chooses`}, ` +
      `so the cap would count nothing. Set ${section}.price in US dollars a million tokens, such as ` +
      `{ input: 0.3, output: 1.2 }, or remove the cap.`,
  );
}
