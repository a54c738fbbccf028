import type { Settings } from '../../config/index.ts';
import { loadSecrets } from '../../config/secrets.ts';
import type { Person } from '../../domain/person.ts';
import { SetupError } from '../../domain/setup-error.ts';
import type { Policy } from '../../policy/policy.ts';

/** Only a login counts: Steward's own account is bound to have write permission, and may well be in a team. */
export function ownAccountWarning({ login, source }: Person, { allow }: Policy): string | undefined {
  if (!allow.includes(login.toLowerCase())) return undefined;
  return (
    `${source.toUpperCase()}_TOKEN belongs to ${login}, who is on policy.allow. Steward ignores its own account's messages, ` +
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
  const { openForge } = await import('../../service/forge.ts');
  try {
    const { forge } = await openForge(settings, secrets);
    return ownAccountWarning(forge.account, settings.policy);
  } catch (error) {
    if (error instanceof SetupError) return error.message;
    throw error;
  }
}
