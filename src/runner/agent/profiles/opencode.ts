import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SetupError } from '../../../domain/setup-error.ts';
import { providers } from '../../../gateway/providers.ts';
import { keyVariable, type AgentSettings, type Profile, TOOL_TIMEOUT } from '../profile.ts';
import { resolveCommand } from '../program.ts';
import { checkLoginEntry, subscriptionHosts } from './opencode-login.ts';
import type { PluginOptions } from './opencode-plugin.ts';
import { ownHome, ownHomeFiles, shellVariables } from './own-home.ts';
import { SYSTEM_PROMPT } from './system-prompt.ts';

const switches = {
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_CLAUDE_CODE: '1',
  OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
};

/** No switch stops OpenCode from installing its plugin package, but it skips a directory that looks installed. */
const looksInstalled = {
  'config/opencode/node_modules/.keep': '',
  'config/opencode/package-lock.json': JSON.stringify({
    packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } },
  }),
};

/** JavaScript once built, and TypeScript in the tests. OpenCode runs either. */
const PLUGIN = `opencode-plugin${extname(import.meta.url)}`;

const agents = {
  build: { prompt: SYSTEM_PROMPT },
  general: { prompt: SYSTEM_PROMPT },
  plan: { disable: true },
  title: { disable: true },
};

export const opencode: Profile = {
  steersByPrompt: true,
  startsWarm: true,
  savesAsItGoes: true,

  async program({ command }) {
    if (command)
      return resolveCommand(command, 'Correct agent.command, or remove it to use the bundled OpenCode.');
    const bundle = dirname(createRequire(import.meta.url).resolve('opencode-ai/package.json'));
    const { argv } = await resolveCommand(
      [join(bundle, 'bin/opencode.exe')],
      'Run `npm rebuild opencode-ai`.',
    );
    return { argv: [...argv, 'acp'], readable: argv };
  },

  configure(settings, places) {
    const { cwd, state } = places;
    const { provider, model } = chosenModel(settings);
    // Whatever its switches say, it loads plugins and settings from the session's directory and those above it.
    // Only a session in its own config directory is spared that search.
    const configDirectory = join(state, 'config/opencode');
    const shell = shellVariables(places);
    const options: PluginOptions = {
      checkout: cwd,
      shell: {
        set: Object.fromEntries(
          Object.entries(shell.set).map(([name, value]) => [name, encodeURIComponent(value)]),
        ),
        unset: [...shell.unset, 'XDG_CONFIG_HOME', 'XDG_DATA_HOME'],
      },
    };
    const config = {
      model: settings.model,
      small_model: settings.model,
      enabled_providers: [provider],
      provider: { [provider]: providerConfig(settings, provider, model) },
      plugin: [[pathToFileURL(join(state, PLUGIN)).href, options]],
      permission: { '*': 'allow', question: 'deny', skill: 'deny', webfetch: 'deny', websearch: 'deny' },
      agent: agents,
      experimental: { mcp_timeout: TOOL_TIMEOUT },
      autoupdate: false,
      share: 'disabled',
      snapshot: false,
      lsp: false,
      formatter: false,
    };
    return {
      env: {
        ...switches,
        ...ownHome(places),
        // Logins are served by its built-in plugins.
        ...(settings.login ? {} : { OPENCODE_DISABLE_DEFAULT_PLUGINS: '1' }),
        // Not its usual file, whose sessions may lie in the checkout and would be resumed there.
        OPENCODE_DB: join(state, 'sessions.db'),
        XDG_DATA_HOME: join(state, 'data'),
        XDG_CONFIG_HOME: join(state, 'config'),
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        // It opens an HTTP server of its own, even when it speaks ACP.
        OPENCODE_SERVER_PASSWORD: randomUUID(),
      },
      files: {
        ...looksInstalled,
        ...ownHomeFiles,
        [PLUGIN]: readFileSync(new URL(PLUGIN, import.meta.url), 'utf8'),
      },
      kept: /^sessions\.db/,
      startsIn: configDirectory,
      session: { cwd: configDirectory },
      loginFile: 'data/opencode/auth.json',
      loginEntry: provider,
      hosts: modelHosts(settings, provider),
    };
  },

  checkLogin(settings, saved) {
    const { provider } = chosenModel(settings);
    checkLoginEntry(settings, { provider, key: providers.get(provider)?.key }, saved[provider]);
  },
};

function chosenModel(settings: AgentSettings): { provider: string; model: string } {
  const [, provider, model] = /^([^/]+)\/(.+)$/.exec(settings.model ?? '') ?? [];
  if (provider && model) return { provider, model };
  throw new SetupError(
    'settings',
    'OpenCode needs agent.model in the form provider/model, such as deepseek/deepseek-flash.',
  );
}

/** Naming the model lets it be newer than OpenCode's built-in list. What that list knows of it still holds. */
function providerConfig(settings: AgentSettings, provider: string, model: string): object {
  if (!settings.baseUrl) return { models: { [model]: {} } };
  const key = keyVariable(settings);
  const apiKey = key ? `{env:${key}}` : 'none';
  const options = { baseURL: settings.baseUrl, ...(settings.login ? {} : { apiKey }) };
  if (providers.has(provider)) return { options, models: { [model]: {} } };
  const limit = { context: 128_000, output: 8192 };
  // If the model takes no images, the gateway finds that out.
  const abilities = { tool_call: true, limit, modalities: { input: ['text', 'image'], output: ['text'] } };
  return { npm: '@ai-sdk/openai-compatible', options, models: { [model]: abilities } };
}

function modelHosts({ baseUrl, login, env, hosts }: AgentSettings, provider: string): string[] {
  if (baseUrl) return [];
  const known = providers.get(provider);
  if (!known && hosts.length === 0) {
    throw new SetupError(
      'settings',
      `Steward does not know where the provider "${provider}" has its API. List its host under agent.hosts, ` +
        `set agent.baseUrl, or choose one of: ${[...providers.keys()].join(', ')}.`,
    );
  }
  if (known && !login && !env[known.key]) {
    throw new SetupError(
      'settings',
      `The provider "${provider}" needs a key. Set ${known.key} and list it under agent.env, or set agent.login.`,
    );
  }
  return [
    ...(known ? [new URL(known.baseUrl).hostname] : []),
    ...((login && subscriptionHosts.get(provider)) || []),
  ];
}
