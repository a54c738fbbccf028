import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import { writtenCapOver } from '../domain/budgets.ts';
import { SetupError } from '../domain/setup-error.ts';
import type { Cap } from '../domain/usage.ts';
import { modelEndpoint, type ModelSettings } from '../gateway/endpoint.ts';
import { hasPrice } from '../gateway/prices.ts';

/** Refuses a written cap that could never be reached, since the gateway knows no price for the model. */
export function checkCapsArePriced(
  { budgets, maxWorkers, agent, router }: Pick<Settings, 'budgets' | 'maxWorkers' | 'agent' | 'router'>,
  { agentEnv, routerEnv }: Pick<Secrets, 'agentEnv' | 'routerEnv'>,
): void {
  if (maxWorkers > 0) checkPriced('agent', { ...agent, env: agentEnv }, writtenCapOver('agent', budgets));
  checkPriced('router', { ...router, env: routerEnv }, writtenCapOver('router', budgets));
}

export function checkPriced(role: 'agent' | 'router', settings: ModelSettings, cap: Cap | undefined): void {
  const endpoint = modelEndpoint(settings);
  if (!cap || !endpoint || hasPrice(endpoint)) return;
  throw new SetupError(
    'settings',
    `budgets.${cap} is set, but Steward knows no price for ${settings.model ?? `the model that ${settings.use} chooses`}, ` +
      `so the cap would count nothing. Set ${role}.price in US dollars a million tokens, such as ` +
      `{ input: 0.3, output: 1.2 }, or remove the cap.`,
  );
}
