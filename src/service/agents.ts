import { join } from 'node:path';
import type { Settings } from '../config/index.ts';
import type { RouterSecrets, Secrets } from '../config/secrets.ts';
import { statePaths } from '../config/state-paths.ts';
import { type Gateway, modelEndpoint } from '../gateway/index.ts';
import { withOwnKeyOnly } from '../gateway/keys.ts';
import type { ControlApi } from '../runner/control-api.ts';
import {
  checkAgent,
  createAgentRouter,
  createDirectRouter,
  createRunner,
  type Router,
} from '../runner/index.ts';
import type { Runner } from '../runner/runner.ts';
import {
  findDelegatedCgroup,
  openSandbox,
  type RegistryAccess,
  type Sandbox,
} from '../runner/sandbox/index.ts';

/** Opening it kills whatever a killed service left running. */
export async function sandboxFor(
  {
    file,
    stateDir,
    agent,
    router,
    signing,
    runners,
  }: Partial<Settings> & Pick<Settings, 'file' | 'stateDir' | 'agent'>,
  { files }: Pick<Secrets, 'files'>,
): Promise<Sandbox> {
  const signingKey = signing?.format === 'ssh' ? signing.key : undefined;
  const credentials = [agent.login, router?.login, signingKey, runners?.tls?.key];
  const paths = statePaths(stateDir);
  return openSandbox({
    kind: agent.sandbox,
    dir: paths.sandbox,
    workplaces: [paths.tickets, paths.router],
    tokenFile: join(stateDir, 'panel-token'),
    hidden: [stateDir, file, ...files, ...credentials.filter((path) => path !== undefined)],
    mounts: agent.mounts,
    limits: agent.limits,
    cgroup: await findDelegatedCgroup(),
  });
}

/** Where agents run, and their way to a model. */
export interface AgentHost {
  readonly sandbox: Sandbox;
  readonly gateway: Gateway;
}

export async function routerFor(
  settings: Settings,
  { agentEnv, routerEnv, redact }: RouterSecrets,
  { sandbox, gateway }: AgentHost,
  dir = statePaths(settings.stateDir).router,
): Promise<Router> {
  if (settings.router.direct) return directRouterFor(settings, { routerEnv, redact }, gateway);
  const agent = withOwnKeyOnly({ ...settings.router, env: routerEnv }, { ...settings.agent, env: agentEnv });
  await checkAgent(agent);
  return createAgentRouter({ dir, sandbox, gateway, agent, redact });
}

export function directRouterFor(
  { router }: Settings,
  { routerEnv, redact }: Pick<Secrets, 'routerEnv' | 'redact'>,
  gateway: Gateway,
): Promise<Router> {
  const endpoint = modelEndpoint({ ...router, env: routerEnv });
  if (!endpoint?.model)
    throw new Error('The router was made direct, though the gateway cannot call its model.');
  return createDirectRouter({ gateway, endpoint: { ...endpoint, model: endpoint.model }, redact });
}

export async function runnerFor(
  settings: Partial<Settings> & Pick<Settings, 'stateDir' | 'agent'>,
  { agentEnv, routerEnv = {}, redact }: Partial<Secrets> & Pick<Secrets, 'agentEnv' | 'redact'>,
  { sandbox, gateway }: AgentHost,
  registries: RegistryAccess,
  control: ControlApi,
): Promise<Runner> {
  const router = settings.router && { ...settings.router, env: routerEnv };
  const agent = withOwnKeyOnly({ ...settings.agent, env: agentEnv }, router);
  await checkAgent(agent);
  const access = { ...registries, hosts: agent.hosts, mirrorLogins: settings.agent.mirrorLogins };
  return createRunner({
    dir: statePaths(settings.stateDir).tickets,
    sandbox,
    gateway,
    agent,
    agentWith: ({ model, price }) =>
      withOwnKeyOnly({ ...settings.agent, model, price, env: agentEnv }, router),
    warm: settings.agent.warm,
    control,
    access,
    redact,
  });
}
