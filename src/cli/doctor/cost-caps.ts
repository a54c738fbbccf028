import type { Settings } from '../../config/index.ts';
import { reportsNoCost } from '../../runner/agent/launch.ts';

/** What the settings alone can show. A model whose price the agent lacks shows in `status`, once it has run. */
export function costCapWarning({ budgets, agent, router }: Settings): string | undefined {
  const uncounted = [
    ...((budgets.ticketCost ?? budgets.dailyCost) !== undefined && reportsNoCost(agent) ? ['agent'] : []),
    ...(budgets.dailyCost !== undefined && reportsNoCost(router) ? ['router'] : []),
  ];
  if (uncounted.length === 0) return undefined;
  return (
    `A cost cap is set, but no cost will come from the ${uncounted.join(' or the ')}, so the cap does not count that work. ` +
    'Choose an agent and a model that report cost, or set a limit with the provider.'
  );
}
