import type { Price } from '../domain/usage.ts';
import { type Provider, providers } from './providers.ts';

/** What the settings of an agent or of the router say about its model. */
export interface ModelSettings {
  readonly use: 'opencode' | 'claude' | 'codex' | 'custom';
  readonly model?: string;
  readonly baseUrl?: string;
  readonly login?: string;
  /** The listed variables, with their values. */
  readonly env: Readonly<Record<string, string>>;
  readonly price?: Price;
}

/** Where a model is served, and on what terms. */
export interface ModelEndpoint extends Omit<Provider, 'key' | 'formatOfModel'> {
  readonly provider: string;
  /** As the provider names it. Absent where the agent chooses: no model is named, or only an alias. */
  readonly model?: string;
  /** Absent for a server that needs none. */
  readonly key?: string;
  /** The variable in which the agent looks for its key. */
  readonly keyVariable: string;
  readonly price?: Price;
}

/** A model, and the variables that may hold its key, best first. */
interface ModelSource {
  readonly provider: string;
  readonly model: string | undefined;
  readonly baseUrl: string | undefined;
  readonly keyVariables: readonly string[];
}

/** OpenCode's names for a model in another mode. The provider is asked for the plain model, with an option. */
const openCodeMode = /^(openai|anthropic)\/(.*-(fast|ultrafast|flex)|gpt-(5\.6|6).*-pro)$/;

/** Nothing for an agent outside the gateway: a login, a custom agent, or a provider known only by its hosts. */
export function modelEndpoint(settings: ModelSettings): ModelEndpoint | undefined {
  const source = settings.login === undefined ? modelSource(settings) : undefined;
  if (!source) return undefined;
  const { env, price } = settings;
  const { provider, model, baseUrl, keyVariables } = source;
  const known = providers.get(provider);
  const listed = keyVariables.find((name) => env[name]);
  const keyVariable = listed ?? known?.key ?? 'MODEL_API_KEY';
  const terms = { provider, model, price, keyVariable, key: listed && env[listed] };
  const format =
    known?.formatOfModel?.find(([name]) => name.test(model ?? ''))?.[1] ?? known?.format ?? 'chat';
  const { otherFormats = {}, statesUsageUnasked } = known ?? {};
  if (baseUrl !== undefined) {
    const atBaseUrl = Object.fromEntries(Object.keys(otherFormats).map((other) => [other, baseUrl]));
    return { ...terms, format, statesUsageUnasked, baseUrl, otherFormats: atBaseUrl };
  }
  if (!known || !listed) return undefined;
  return {
    ...terms,
    format,
    statesUsageUnasked,
    baseUrl: otherFormats[format] ?? known.baseUrl,
    otherFormats,
  };
}

function modelSource({ use, model, baseUrl, env }: ModelSettings): ModelSource | undefined {
  const anyKey = baseUrl === undefined ? [] : Object.keys(env).filter((name) => name.endsWith('API_KEY'));
  switch (use) {
    case 'custom':
      return undefined;
    case 'claude':
      return claudeSource(model, baseUrl ?? env.ANTHROPIC_BASE_URL, env);
    case 'codex':
      return {
        provider: 'openai',
        model,
        baseUrl,
        keyVariables: ['CODEX_API_KEY', 'OPENAI_API_KEY', ...anyKey],
      };
    case 'opencode': {
      const [, provider, name] = /^([^/]+)\/(.+)$/.exec(model ?? '') ?? [];
      if (!provider) return undefined;
      const own = providers.get(provider)?.key;
      const exact = openCodeMode.test(model ?? '') ? undefined : name;
      return { provider, model: exact, baseUrl, keyVariables: own ? [own, ...anyKey] : anyKey };
    }
  }
}

function claudeSource(
  model: string | undefined,
  baseUrl: string | undefined,
  env: ModelSettings['env'],
): ModelSource | undefined {
  // With these, Claude signs its requests for a cloud's own API.
  if (Object.keys(env).some((name) => /^CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)$/.test(name)))
    return undefined;
  return {
    provider: 'anthropic',
    // Claude turns the suffix into a header that asks for the long context.
    model: model === undefined || isClaudeAlias(model) ? undefined : model.replace(/\[1m\]$/i, ''),
    baseUrl: baseUrl?.replace(/(\/v1)?\/?$/, '/v1'),
    keyVariables: ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'],
  };
}

/** A name such as `sonnet` or `opus[1m]`, for which Claude picks a model itself. */
export function isClaudeAlias(model: string): boolean {
  return /^(default|best|fable|opus|opusplan|sonnet|haiku)(\[1m\])?$/i.test(model);
}
