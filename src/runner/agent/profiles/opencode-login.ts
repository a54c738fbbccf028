import { z } from 'zod';
import { SetupError } from '../../../domain/setup-error.ts';
import type { AgentSettings } from '../profile.ts';
import { subscriptionRefusal } from './claude.ts';

/** The providers whose subscriptions work, with the hosts that they need beside the API's. */
export const subscriptionHosts = new Map([
  ['openai', ['auth.openai.com', 'chatgpt.com']],
  ['xai', ['auth.x.ai']],
]);

const entry = z.object({ type: z.string() });

/** OpenCode's login file has an entry for each provider, which is a key or a subscription's tokens. */
export function checkLoginEntry(
  { login, baseUrl, env, hosts }: AgentSettings,
  { provider, key }: { provider: string; key: string | undefined },
  saved: unknown,
): void {
  const type = entry.safeParse(saved).data?.type;
  if (type === undefined && key && !env[key] && !baseUrl) {
    throw new SetupError(
      'settings',
      `The login ${login} has nothing for the provider "${provider}". ` +
        `Run \`opencode auth login\`, or set ${key} and list it under agent.env.`,
    );
  }
  if (type !== 'oauth') return;
  if (provider === 'anthropic') throw subscriptionRefusal('agent.login');
  if (baseUrl) {
    throw new SetupError(
      'settings',
      `A subscription works only at the provider's own address. Remove agent.baseUrl, or use a key in place of agent.login.`,
    );
  }
  if (!subscriptionHosts.has(provider) && hosts.length === 0) {
    throw new SetupError(
      'settings',
      `Steward does not know where a subscription to "${provider}" renews its tokens. ` +
        'List that host under agent.hosts, or use a key in place of agent.login.',
    );
  }
}
