import { z } from 'zod';
import { SetupError } from '../../../domain/setup-error.ts';
import {
  keyVariable,
  type AgentSettings,
  type AgentDirectories,
  type Profile,
  TOOL_TIMEOUT,
} from '../profile.ts';
import { resolveCommand } from '../program.ts';

const featuresOff = [
  'api_key_model_discovery',
  'apps',
  'daemon_auto_start',
  'image_generation',
  'in_app_updates',
  'plugin_sharing',
  'plugins',
  'remote_plugin',
  'skill_mcp_dependency_install',
  'tool_suggest',
  'unbounded_connection_retries',
  'workspace_dependencies',
];

const fixed = {
  check_for_update_on_startup: false,
  web_search: 'disabled',
  cli_auth_credentials_store: 'file',
  mcp_oauth_credentials_store: 'file',
  'analytics.enabled': false,
  'feedback.enabled': false,
  'otel.exporter': 'none',
  'otel.metrics_exporter': 'none',
  'otel.trace_exporter': 'none',
  ...Object.fromEntries(featuresOff.map((feature) => [`features.${feature}`, false])),
};

const systemError = z.object({
  _meta: z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }) }),
});

export const codex: Profile = {
  reportsNoCost: () => true,
  signalsFailure: (update) => systemError.safeParse(update).success,

  program: ({ command }) =>
    resolveCommand(
      command ?? ['codex-acp'],
      'Run `npm install -g @agentclientprotocol/codex-acp@2.13.0`, or name it in agent.command.',
    ),

  configure(settings, { state, slowTools }) {
    if (settings.login && settings.baseUrl) {
      throw new SetupError(
        'settings',
        "With a login, Codex calls only OpenAI's own address. Remove agent.baseUrl, or use a key in place of agent.login.",
      );
    }
    const config = {
      ...fixed,
      model: settings.model,
      ...(settings.login ? {} : providerByKey(settings)),
      ...toolServer(slowTools),
    };
    return {
      env: {
        CODEX_HOME: state,
        NO_BROWSER: '1',
        // Its own sandbox is off, since it runs within Steward's.
        INITIAL_AGENT_MODE: 'agent-full-access',
        // Otherwise the adapter skips Steward's tool server, since the settings name it too.
        DISABLE_MCP_CONFIG_FILTERING: 'true',
      },
      files: { 'config.toml': toml(config) },
      loginFile: 'auth.json',
      hosts: settings.login ? ['chatgpt.com', 'auth.openai.com', 'api.openai.com'] : ['api.openai.com'],
    };
  },
};

/** Codex's built-in provider would store the key on disk. A declared one reads it from the environment. */
function providerByKey(settings: AgentSettings): Record<string, string | undefined> {
  const key = ['CODEX_API_KEY', 'OPENAI_API_KEY'].find((name) => settings.env[name]);
  if (!key && !settings.baseUrl) {
    throw new SetupError(
      'settings',
      'Codex needs a key or a login. Set OPENAI_API_KEY and list it under agent.env, ' +
        'or set agent.login to your ~/.codex/auth.json.',
    );
  }
  return {
    model_provider: 'steward',
    'model_providers.steward.name': 'steward',
    'model_providers.steward.wire_api': 'responses',
    'model_providers.steward.base_url': settings.baseUrl ?? 'https://api.openai.com/v1',
    'model_providers.steward.env_key': key ?? keyVariable(settings),
  };
}

/** ACP cannot give a server a time-out. Codex takes one from its settings, if they declare that server too. */
function toolServer(tools: AgentDirectories['slowTools']): Record<string, string | number> {
  if (!tools) return {};
  const table = `mcp_servers.${tools.name}`;
  return {
    [`${table}.url`]: tools.url,
    [`${table}.tool_timeout_sec`]: TOOL_TIMEOUT / 1000,
  };
}

function toml(config: Record<string, string | number | boolean | undefined>): string {
  return Object.entries(config)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join('');
}
