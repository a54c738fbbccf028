import type { Settings } from '../../config/index.ts';
import { loadSecrets } from '../../config/secrets.ts';
import { writtenCapOver } from '../../domain/budgets.ts';
import type { Person } from '../../domain/person.ts';
import { SetupError } from '../../domain/setup-error.ts';
import type { Policy } from '../../policy/policy.ts';
import { reportsNoCost } from '../../runner/agent/launch.ts';

/** Only a login counts: Steward's own account is bound to have write permission, and may well be in a team. */
export function ownAccountWarning({ login }: Person, { allow }: Policy): string | undefined {
  if (!allow.includes(login.toLowerCase())) return undefined;
  return (
    `GITHUB_TOKEN belongs to ${login}, who is on policy.allow. Steward ignores its own account's messages, ` +
    `so it would never hear ${login}. Give Steward an account of its own, and use that account's token.`
  );
}

/** What is wrong with the token, if there is one yet. The model's key need not be there. */
export async function tokenWarning(settings: Settings, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const keyless = {
    ...settings,
    agent: { ...settings.agent, env: [] },
    router: { ...settings.router, env: [] },
  };
  const secrets = await loadSecrets(keyless, env).catch(() => undefined);
  if (!secrets) return undefined;
  const { openGitHub } = await import('../../service/github.ts');
  try {
    const { github } = await openGitHub(settings, secrets);
    return ownAccountWarning(github.account, settings.policy);
  } catch (error) {
    if (error instanceof SetupError) return error.message;
    throw error;
  }
}

/** What the settings alone can show. A model whose price the agent lacks shows in `status`, once it has run. */
export function costCapWarning({ budgets, agent, router }: Settings): string | undefined {
  const uncounted = [
    ...(writtenCapOver('agent', budgets) && reportsNoCost(agent) ? ['agent'] : []),
    ...(writtenCapOver('router', budgets) && reportsNoCost(router) ? ['router'] : []),
  ];
  if (uncounted.length === 0) return undefined;
  return (
    `A cost cap is set, but no cost will come from the ${uncounted.join(' or the ')}, so the cap does not count that work. ` +
    'Choose an agent and a model that report cost, or set a limit with the provider.'
  );
}
