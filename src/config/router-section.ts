import type { z } from 'zod';
import { type ModelEndpoint, modelEndpoint } from '../gateway/endpoint.ts';
import { providers } from '../gateway/providers.ts';
import { agentKinds } from './agent-kinds.ts';
import { agentFields, checkRunnable } from './agent-section.ts';
import type { AgentChoice, RouterSettings } from './settings.ts';
import { oneOf, refuse, section } from './values.ts';

export type WrittenRouter = Partial<Omit<AgentChoice, 'use'>> & {
  readonly use?: AgentChoice['use'] | 'direct';
};

/** Why a model cannot be called without its agent, and the key at fault. */
interface Obstacle {
  readonly key: keyof AgentChoice;
  readonly message: string;
}

export function routerSection(directory: string): z.ZodType<WrittenRouter> {
  return section({ ...agentFields(directory), use: oneOf('direct', ...agentKinds).optional() });
}

/** Fills the router's settings in from the agent's. Unless `use` says otherwise, it is direct wherever that can work. */
export function resolveRouter(
  agent: AgentChoice,
  { use, ...written }: WrittenRouter,
  context: z.RefinementCtx,
): RouterSettings {
  if (use === 'direct') {
    const { command, login, ...lent } = agent;
    const router = inherit(namesProvider(agent, written) ? 'opencode' : agent.use, lent, written);
    const obstacle = obstacleTo(router);
    if (obstacle) refuse(context, obstacle.message, ['router', obstacle.key]);
    return { ...router, direct: true };
  }
  const router = inherit(use ?? agent.use, agent, written);
  checkRunnable('router', router, context);
  // The agent's own command only says where its program is.
  const direct = use === undefined && canBeDirect({ ...router, command: written.command });
  return { ...router, direct };
}

/** The router with another model, at the same address and with the same variables. */
export function routerWithModel(
  { router, agent }: { readonly router: RouterSettings; readonly agent: AgentChoice },
  model: string,
): RouterSettings | { fault: string } {
  if (router.use === 'custom')
    return { fault: 'A custom router chooses its own model, so no other can be tried.' };
  const changed = { ...router, model, price: [router, agent].find((each) => each.model === model)?.price };
  const obstacle = (router.direct ? obstacleTo(changed) : undefined) ?? riskToKeys(router, changed);
  if (!obstacle) return changed;
  return {
    fault: `${JSON.stringify(model)} cannot be tried with these settings: router.${obstacle.key} ${obstacle.message}`,
  };
}

/** Nobody has read these settings with that model in them, so it must take no key where the router's own does not. */
function riskToKeys(router: AgentChoice, changed: AgentChoice): Obstacle | undefined {
  const [before, after] = [agentEndpoint(router), agentEndpoint(changed)];
  if (before && !after) {
    const fix = "Give PROVIDER/MODEL, and list that provider's key.";
    return { key: 'env', message: `gives no key that the gateway can call it with. ${fix}` };
  }
  if (router.baseUrl === undefined || after?.key === undefined || after.key === before?.key) return undefined;
  const fix = 'Name the model in a copy of the settings, with its own address, and give that as --config.';
  return { key: 'baseUrl', message: `would be sent ${after.key}, which it does not get now. ${fix}` };
}

/** Every listed variable must be set, so its name tells enough. That name stands in for the key. */
function agentEndpoint(choice: AgentChoice): ModelEndpoint | undefined {
  return modelEndpoint({ ...choice, env: Object.fromEntries(choice.env.map((name) => [name, name])) });
}

export function canBeDirect(choice: AgentChoice): boolean {
  return obstacleTo(choice) === undefined;
}

/** One agent's model, program, endpoint and login mean nothing to another, nor one model's price to another. */
function inherit(use: AgentChoice['use'], agent: AgentChoice, written: Partial<AgentChoice>): AgentChoice {
  const { model, command, baseUrl, login, price, env, hosts } = agent;
  const isSameModel = (written.model ?? model) === model;
  const particular = { model, command, baseUrl, login, price: isSameModel ? price : undefined };
  return { use, env, hosts, ...(use === agent.use && given(particular)), ...given(written) };
}

function given(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** Whether a direct router's model is PROVIDER/MODEL. At Claude's or Codex's own address, a name may have a slash too. */
function namesProvider(agent: AgentChoice, { model, baseUrl, env }: Partial<AgentChoice>): boolean {
  const sharesServer = agent.baseUrl !== undefined && baseUrl === undefined && env === undefined;
  return agent.use === 'custom' || (model?.includes('/') === true && !sharesServer);
}

function obstacleTo(choice: AgentChoice): Obstacle | undefined {
  const { use, model, baseUrl } = choice;
  const otherwise = 'or remove `use: direct`';
  for (const key of ['command', 'login'] as const) {
    if (choice[key]) return { key, message: `is for an agent. Remove it, ${otherwise}.` };
  }
  const giveModel = `Give PROVIDER/MODEL, such as deepseek/deepseek-flash, ${otherwise}.`;
  const provider =
    use === 'claude' ? 'anthropic' : use === 'codex' ? 'openai' : /^[^/\s]+(?=\/\S)/.exec(model ?? '')?.[0];
  if (!model) return { key: 'model', message: `is missing. ${giveModel}` };
  if (!provider) return { key: 'model', message: `names no provider. ${giveModel}` };

  const endpoint = agentEndpoint(choice);
  const key = providers.get(provider)?.key;
  if (!endpoint && !key && !baseUrl) {
    const fix = `Give the address of its API, such as http://127.0.0.1:11434/v1, ${otherwise}.`;
    return {
      key: 'baseUrl',
      message: `is missing, and Steward does not know the provider ${provider}. ${fix}`,
    };
  }
  if (!endpoint)
    return {
      key: 'env',
      message: `gives no key that Steward can call ${provider} with. List ${key}, ${otherwise}.`,
    };
  if (!endpoint.model) {
    const fix = `Give the model's full name, such as claude-haiku-4-5, ${otherwise}.`;
    return { key: 'model', message: `is an alias that only Claude knows. ${fix}` };
  }
  if (choice.env.includes('ANTHROPIC_CUSTOM_HEADERS'))
    return {
      key: 'env',
      message: `lists ANTHROPIC_CUSTOM_HEADERS, which only Claude sends. Remove it, ${otherwise}.`,
    };
  if (Object.keys(endpoint.otherFormats ?? {}).length > 0) {
    const message = `is of a provider whose models differ in their API, which only OpenCode can tell. Choose another, ${otherwise}.`;
    return { key: 'model', message };
  }
  return undefined;
}
