import { modelEndpoint, type ModelSettings } from './endpoint.ts';
import { providers } from './providers.ts';

const modelKeyVariables = new Set([
  ...[...providers.values()].map(({ key }) => key),
  'AI_GATEWAY_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'AWS_BEARER_TOKEN_BEDROCK',
  'AZURE_OPENAI_API_KEY',
  'CODEX_API_KEY',
  'COHERE_API_KEY',
  'DASHSCOPE_API_KEY',
  'DEEPINFRA_API_KEY',
  'FIREWORKS_API_KEY',
  'GEMINI_API_KEY',
  'GOOGLE_API_KEY',
  'MINIMAX_API_KEY',
  'PERPLEXITY_API_KEY',
  'TOGETHER_API_KEY',
]);

/** A shorter key is a placeholder for a server that checks none, and may be part of any text. */
export const SHORTEST_KEY = 8;

/**
 * Takes out of an agent's variables every model key but the one that it calls with: the well-known ones, the other
 * role's, and copies of those. It takes none where it cannot tell which the agent needs.
 */
export function withOwnKeyOnly<Settings extends ModelSettings>(
  settings: Settings,
  other?: ModelSettings,
): Settings {
  const own = modelEndpoint({ ...settings, login: undefined })?.keyVariable;
  if (own === undefined && settings.login === undefined) return settings;
  const names = new Set([...modelKeyVariables, own, other && modelEndpoint(other)?.keyVariable]);
  const keys = [...Object.entries(settings.env), ...Object.entries(other?.env ?? {})].flatMap(
    ([name, value]) => (names.has(name) && value.length >= SHORTEST_KEY ? [value] : []),
  );
  const kept = Object.entries(settings.env).filter(
    ([name, value]) => name === own || (!names.has(name) && !keys.some((key) => value.includes(key))),
  );
  return { ...settings, env: Object.fromEntries(kept) };
}
