import { loadSecrets, type Secrets } from '../secrets.ts';
import type { Settings } from '../settings/index.ts';

/**
 * The variables and secrets that the operator's shell can see. Unlike the service it needs none of them, and
 * under a service manager it often has none.
 */
export async function visibleSecrets(
  settings: Settings,
  environment: NodeJS.ProcessEnv,
): Promise<Pick<Secrets, 'env' | 'redact'>> {
  const github = { ...settings.github, webhook: undefined };
  const load = (isSet: (name: string) => boolean): Promise<Secrets> => {
    const agent = { ...settings.agent, env: settings.agent.env.filter(isSet) };
    const router = { ...settings.router, env: settings.router.env.filter(isSet) };
    // A token in .env is still redacted when this one hides it.
    return loadSecrets(
      { ...settings, github, agent, router },
      { ...environment, GITHUB_TOKEN: environment.GITHUB_TOKEN?.trim() || '-' },
    );
  };
  const { env } = await load(() => false);
  return load((name) => Object.hasOwn(env, name));
}
