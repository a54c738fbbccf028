import type { Settings } from '../config/index.ts';
import { configuredForges } from '../config/repository.ts';
import { loadSecrets } from '../config/secrets.ts';
import type { Proposals } from '../config/starter.ts';
import { SetupError } from '../domain/setup-error.ts';
import { ownAccountWarning } from './doctor/warnings.ts';
import { proposeFromForge } from './proposals/index.ts';

/** Each takes a fetch, and three lines of the settings. */
const MOST_PROPOSED = 20;

export interface FirstLook {
  /** What is wrong with the token. */
  readonly warning?: string | undefined;
  /** Absent if the repositories could not be listed. */
  readonly proposals?: Proposals;
}

/** What `init` can learn from the forge, if there is a token yet. The model's key need not be there. */
export async function firstLook(settings: Settings, env: NodeJS.ProcessEnv): Promise<FirstLook> {
  const keyless = {
    ...settings,
    agent: { ...settings.agent, env: [] },
    router: { ...settings.router, env: [] },
  };
  const secrets = await loadSecrets(keyless, env).catch(() => undefined);
  const [forge] = configuredForges(settings);
  if (!secrets || !forge) return {};
  const { connectAccount } = await import('../service/forge.ts');
  const { firstListing } = await import('../service/first-listing.ts');
  try {
    const { account, problems, served } = await firstListing(
      await connectAccount(forge, settings, secrets),
      [],
      settings,
    );
    const warning = problems.join('\n') || ownAccountWarning(account, settings.policy);
    if (served.length === 0) return { warning };
    const proposals: Proposals = new Map();
    for (const { name, entry, key } of served.slice(0, MOST_PROPOSED)) {
      const commands = entry && (await proposeFromForge(account.open(entry, key).forge));
      if (commands) proposals.set(name.toLowerCase(), commands);
    }
    return { warning, proposals };
  } catch (error) {
    if (error instanceof SetupError) return { warning: error.message };
    throw error;
  }
}
