import { SetupError } from '../../../domain/setup-error.ts';
import { type Profile, TOOL_TIMEOUT } from '../profile.ts';
import { resolveCommand } from '../program.ts';

const keys = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];

const switches = {
  // Otherwise Steward's tools are hidden until the model searches for them.
  ENABLE_TOOL_SEARCH: 'false',
  CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_CRON: '1',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  CLAUDE_CODE_DISABLE_TERMINAL_TITLE: '1',
  DISABLE_AUTOUPDATER: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_GROWTHBOOK: '1',
  DISABLE_TELEMETRY: '1',
  MCP_TOOL_TIMEOUT: String(TOOL_TIMEOUT),
};

/** The mode `auto` would spend model calls on judging each command. In `default` it asks, and Steward allows. */
const permissions = { defaultMode: 'default', deny: ['WebFetch', 'WebSearch'] };

export const claude: Profile = {
  savesCostOnExit: true,

  program: ({ command }) =>
    resolveCommand(
      command ?? ['claude-agent-acp'],
      'Run `npm install -g @agentclientprotocol/claude-agent-acp@0.101.0`, or name it in agent.command.',
    ),

  configure({ model, baseUrl, login, env }, { state }) {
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
        CLAUDE_CONFIG_DIR: state,
        ...(model && { ANTHROPIC_MODEL: model }),
        // Claude adds the version itself.
        ...(baseUrl && { ANTHROPIC_BASE_URL: baseUrl.replace(/\/v1\/?$/, '') }),
      },
      files: { 'settings.json': JSON.stringify({ permissions }) },
      hosts: ['api.anthropic.com'],
    };
  },
};

/** Anthropic's terms bar other products from storing or passing on the credentials of a Claude.ai account. */
export function subscriptionRefusal(removal: string): SetupError {
  return new SetupError(
    'settings',
    "Anthropic's terms do not let Steward use a Claude subscription's credentials. " +
      `Remove ${removal}, set ANTHROPIC_API_KEY to a key from the Claude Console, and list it under agent.env.`,
  );
}
