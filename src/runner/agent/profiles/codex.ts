import { existsSync } from 'node:fs';
import { join } from 'node:path';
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
import { ownHome, ownHomeFiles, shellVariables } from './own-home.ts';
import { SYSTEM_PROMPT } from './system-prompt.ts';

const featuresOff = [
  'api_key_model_discovery',
  'apps',
  'daemon_auto_start',
  'goals',
  'hooks',
  'image_generation',
  'in_app_updates',
  'memories',
  'plugin_sharing',
  'plugins',
  'remote_plugin',
  'shell_snapshot',
  'skill_mcp_dependency_install',
  'sleep_tool',
  'tool_suggest',
  'unbounded_connection_retries',
  'workspace_dependencies',
];

const fixed = {
  check_for_update_on_startup: false,
  web_search: 'disabled',
  cli_auth_credentials_store: 'file',
  mcp_oauth_credentials_store: 'file',
  // A login shell would run the profile in the ticket's home.
  allow_login_shell: false,
  // They would tell the model that it can reach any file and host.
  include_permissions_instructions: false,
  include_collaboration_mode_instructions: false,
  'skills.bundled.enabled': false,
  'skills.include_instructions': false,
  'features.multi_agent_v2.expose_spawn_agent_model_overrides': false,
  'tools.experimental_request_user_input.enabled': false,
  // Its to-do list, which the status comment shows.
  'tools.update_plan.enabled': true,
  'analytics.enabled': false,
  'feedback.enabled': false,
  'otel.exporter': 'none',
  'otel.metrics_exporter': 'none',
  'otel.trace_exporter': 'none',
  ...Object.fromEntries(featuresOff.map((feature) => [`features.${feature}`, false])),
};

/** Which tools Codex offers, and in what form, depends on the model. */
const INSTRUCTIONS = `${SYSTEM_PROMPT}

Edit files with \`apply_patch\`, which is a shell command too. If Steward's tools are not listed, call them from \`exec\`, \
as \`tools.mcp__steward__NAME\`. Never give \`sandbox_permissions\`, or a \`model\` for a sub-agent: both are refused. \
A tool that messages or asks the user reaches nobody.`;

const systemError = z.object({
  _meta: z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }) }),
});

export const codex: Profile = {
  signalsFailure: (update) => systemError.safeParse(update).success,

  program: ({ command }) =>
    resolveCommand(
      command ?? ['codex-acp'],
      'Run `npm install -g @agentclientprotocol/codex-acp@2.13.0`, or name it in agent.command.',
    ),

  configure(settings, places) {
    const { cwd, state, slowTools } = places;
    if (settings.login && settings.baseUrl) {
      throw new SetupError(
        'settings',
        "With a login, Codex calls only OpenAI's own address. Remove agent.baseUrl, or use a key in place of agent.login.",
      );
    }
    const config = {
      ...fixed,
      model: settings.model,
      review_model: settings.model,
      model_instructions_file: join(state, 'instructions.md'),
      [`projects.${JSON.stringify(cwd)}.trust_level`]: 'untrusted',
      ...shellPolicy(places),
      ...(settings.login ? {} : providerByKey(settings)),
      ...toolServer(slowTools),
    };
    return {
      env: {
        ...ownHome(places),
        CODEX_HOME: state,
        CODEX_ACP_PROMPT_SUGGESTIONS: 'false',
        NO_BROWSER: '1',
        // Its own sandbox is off, since it runs within Steward's.
        INITIAL_AGENT_MODE: 'agent-full-access',
        // Otherwise the adapter skips Steward's tool server, since the settings name it too.
        DISABLE_MCP_CONFIG_FILTERING: 'true',
      },
      files: { ...ownHomeFiles, 'config.toml': toml(config), 'instructions.md': INSTRUCTIONS },
      // It passes over the instructions of a project that it does not trust, but takes them as the user's.
      links: {
        'AGENTS.md': join(cwd, existsSync(join(cwd, 'AGENTS.md')) ? 'AGENTS.md' : 'CLAUDE.md'),
        'AGENTS.override.md': join(cwd, 'AGENTS.override.md'),
      },
      startsIn: state,
      kept: /^(sessions$|(state|thread_history)_\d+\.sqlite)/,
      // The adapter declares the session's directory trusted, as it is spelled. Codex looks up the plain spelling.
      session: { cwd: `${cwd}/.`, title: 'Steward' },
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

function shellPolicy(places: AgentDirectories): Record<string, string | readonly string[]> {
  const { set, unset } = shellVariables(places);
  const values = Object.entries(set).map(
    ([name, value]) => [`shell_environment_policy.set.${name}`, value] as const,
  );
  return { ...Object.fromEntries(values), 'shell_environment_policy.exclude': unset };
}

function toml(config: Record<string, string | number | boolean | readonly string[] | undefined>): string {
  return Object.entries(config)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
    .join('');
}
