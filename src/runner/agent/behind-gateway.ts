import type { ModelEndpoint, ModelGrant } from '../../gateway/index.ts';
import { withOwnKeyOnly } from '../../gateway/keys.ts';
import type { AgentSettings } from './profile.ts';

/** The settings to launch an agent with: the gateway in the provider's place, and its token in the key's. */
export function behindGateway(
  settings: AgentSettings,
  { keyVariable }: ModelEndpoint,
  { baseUrl, token }: Pick<ModelGrant, 'baseUrl' | 'token'>,
): AgentSettings {
  const others = Object.entries(withOwnKeyOnly(settings).env).filter(([name]) => name !== keyVariable);
  // The token goes first, since a profile takes the first variable that looks like a key.
  return { ...settings, baseUrl, env: { [keyVariable]: token, ...Object.fromEntries(others) } };
}
