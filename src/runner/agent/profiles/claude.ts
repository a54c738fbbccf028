import { join } from 'node:path';
import { SetupError } from '../../../domain/setup-error.ts';
import { isClaudeAlias } from '../../../gateway/endpoint.ts';
import { shellWord } from '../../../platforms/run-program.ts';
import { type AgentDirectories, type Profile, type SessionSetup, TOOL_TIMEOUT } from '../profile.ts';
import { resolveCommand } from '../program.ts';
import { ownHome, ownHomeFiles, shellVariables } from './own-home.ts';
import { SYSTEM_PROMPT } from './system-prompt.ts';

const keys = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];

const switches = {
  // Otherwise Steward's tools are hidden until the model searches for them.
  ENABLE_TOOL_SEARCH: 'false',
  // One tool that gives its whole to-do list, which the status comment shows.
  CLAUDE_CODE_ENABLE_TASKS: '0',
  CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
  CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_CRON: '1',
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  CLAUDE_CODE_DISABLE_TERMINAL_TITLE: '1',
  CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1',
  DISABLE_AUTOUPDATER: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_GROWTHBOOK: '1',
  DISABLE_TELEMETRY: '1',
  MCP_TOOL_TIMEOUT: String(TOOL_TIMEOUT),
};

/** Otherwise its tools' descriptions speak of `gh`, forbid commits and new docs, and promise work after the turn. */
const plainDescriptions = {
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: '1',
  CLAUDE_CODE_FORK_SUBAGENT: '0',
  CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT: '1',
};

/** Keeps sub-agents and retries on the turn's model, whether or not the settings name it. */
const oneModel = {
  CLAUDE_CODE_DISABLE_EXPLORE_INHERIT_CAP: '1',
  CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK: '1',
  CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK: '1',
  CLAUDE_CODE_SUBAGENT_MODEL_FORCE: '1',
};

const settings = {
  permissions: {
    // The mode `auto` would spend model calls on judging each command. In `default` it asks, and Steward allows.
    defaultMode: 'default',
    // These sub-agents serve its terminal interface.
    deny: ['Agent(claude)', 'Agent(statusline-setup)'],
  },
  attribution: { commit: '', pr: '' },
};

/** The others need a person, the web or a process that outlives the turn. */
const tools = ['Agent', 'Bash', 'Edit', 'NotebookEdit', 'Read', 'TodoWrite', 'Write'];

export const claude: Profile = {
  savesCostOnExit: true,

  program: ({ command }) =>
    resolveCommand(
      command ?? ['claude-agent-acp'],
      'Run `npm install -g @agentclientprotocol/claude-agent-acp@0.101.0`, or name it in agent.command.',
    ),

  configure({ model, baseUrl, login, env }, places) {
    const { cwd, state } = places;
    if (login) throw subscriptionRefusal('agent.login');
    if (env.CLAUDE_CODE_OAUTH_TOKEN) throw subscriptionRefusal('CLAUDE_CODE_OAUTH_TOKEN from agent.env');
    if (!keys.some((key) => env[key])) {
      throw new SetupError(
        'settings',
        'Claude needs a key. Set ANTHROPIC_API_KEY and list it under agent.env.',
      );
    }
    return {
      env: {
        ...switches,
        ...plainDescriptions,
        ...oneModel,
        ...ownHome(places),
        CLAUDE_CONFIG_DIR: state,
        CLAUDE_ENV_FILE: join(state, 'shell.sh'),
        ...(model && modelVariables(model)),
        // Claude adds the version itself.
        ...(baseUrl && { ANTHROPIC_BASE_URL: baseUrl.replace(/\/v1\/?$/, '') }),
      },
      files: { ...ownHomeFiles, 'settings.json': JSON.stringify(settings), 'shell.sh': shellScript(places) },
      links: { 'project/git': join(cwd, '.git') },
      kept: /^projects$/,
      startsIn: state,
      session: session(join(state, 'project')),
      hosts: ['api.anthropic.com'],
    };
  },
};

/** `project` is a directory with no settings, whose entry `git` is a link to the checkout's `.git`. */
function session(project: string): SessionSetup {
  const options = {
    // Only with `project` does it read CLAUDE.md. The settings of that source come from `projectConfigRoot`.
    settingSources: ['user', 'project'],
    projectConfigRoot: project,
    strictMcpConfig: true,
    extraArgs: { 'disable-slash-commands': null },
    tools,
    agents: {
      'general-purpose': { description: 'Does any task, with all of your tools.', prompt: SYSTEM_PROMPT },
    },
    // Without one it would ask the model for a title.
    title: 'Steward',
  };
  return {
    // The adapter takes the mode and the models from the settings in this directory, and has no switch for that.
    // It shortens the path as text, to `project`. The system follows the link, and starts Claude in the checkout.
    cwd: `${project}/git/..`,
    meta: { systemPrompt: SYSTEM_PROMPT, claudeCode: { options } },
  };
}

/** An alias is defined by the other variables, so it cannot be their value. */
function modelVariables(model: string): Record<string, string> {
  const families = isClaudeAlias(model) ? [] : ['FABLE', 'OPUS', 'SONNET', 'HAIKU'];
  const names = ['MODEL', 'SMALL_FAST_MODEL', ...families.map((family) => `DEFAULT_${family}_MODEL`)];
  return Object.fromEntries(names.map((name) => [`ANTHROPIC_${name}`, model]));
}

/** Claude runs this before each of the model's commands. */
function shellScript(places: AgentDirectories): string {
  const { set, unset } = shellVariables(places);
  const exports = Object.entries(set).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  return [...exports, `unset ${unset.join(' ')}`].join('\n');
}

/** Anthropic's terms bar other products from storing or passing on the credentials of a Claude.ai account. */
export function subscriptionRefusal(removal: string): SetupError {
  return new SetupError(
    'settings',
    "Anthropic's terms do not let Steward use a Claude subscription's credentials. " +
      `Remove ${removal}, set ANTHROPIC_API_KEY to a key from the Claude Console, and list it under agent.env.`,
  );
}
