// OpenCode runs a copy of this file as a plugin, so it may import only Node's own modules and export only the plugin.
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { ShellVariables } from './own-home.ts';

export interface PluginOptions {
  readonly checkout: string;
  /** The values are URL-encoded, since OpenCode replaces `{env:…}` and `{file:…}` wherever its settings have them. */
  readonly shell: ShellVariables;
}

interface ToolUse {
  readonly tool: string;
  readonly sessionID: string;
}

type Arguments = Record<string, unknown>;

interface Hooks {
  'experimental.chat.system.transform'(request: unknown, prompt: { system: string[] }): Promise<void>;
  'tool.definition'(tool: { toolID: string }, definition: { description: string }): void;
  'tool.execute.before'(use: ToolUse, call: { args: Arguments }): void;
  'tool.execute.after'(use: ToolUse & { args: Arguments }, result: { output: string }): Promise<void>;
  'shell.env'(command: unknown, shell: { env: Record<string, string | undefined> }): void;
}

/** The argument that OpenCode resolves against the session's directory, by tool. */
const PATH_ARGUMENTS = new Map([
  ['bash', 'workdir'],
  ['edit', 'filePath'],
  ['glob', 'path'],
  ['grep', 'path'],
  ['read', 'filePath'],
  ['write', 'filePath'],
]);

const PATCHED_FILE = /^(\*\*\* (?:Add File|Delete File|Update File|Move to):)(.+)$/gm;

const SHELL_DESCRIPTION =
  'Runs a bash command in the checkout, or in `workdir`. Each call starts a new shell. ' +
  'A command is stopped after `timeout` milliseconds, or else after two minutes. ' +
  'Long output is cut, and saved whole in a file that the result names.';

/** The lines of other tools' descriptions that forbid new files and docs, or have results relayed to a person. */
const CONTRARY_ADVICE =
  /^.*NEVER (?:write new files|proactively create).*\n|The result returned by the agent is not visible.*? of the result\. /gm;

/** One of the two is often a link to the other, or a copy of it, and is then given once. */
async function instructionsIn(dir: string, except?: string): Promise<string> {
  const texts = new Set(['']);
  let all = '';
  for (const file of [join(dir, 'AGENTS.md'), join(dir, 'CLAUDE.md')]) {
    const text = await readFile(file, 'utf8').catch(() => '');
    if (file !== except && !texts.has(text)) all += `\n\nInstructions from: ${file}\n${text}`;
    texts.add(text);
  }
  return all;
}

/** The session lies outside the checkout. This makes the prompt and the tools behave as if it lay inside. */
export default function steward(
  { directory }: { directory: string },
  { checkout, shell }: PluginOptions,
): Hooks {
  const shown = new Set<string>();
  const inCheckout = (path: unknown): string => resolve(checkout, typeof path === 'string' ? path : '.');

  return {
    async 'experimental.chat.system.transform'(_, { system }) {
      // OpenCode keeps its own reference to the list.
      system.forEach((text, index) => {
        system[index] = text.replace(
          `Working directory: ${directory}\n  Workspace root folder: /\n  Is directory a git repo: no`,
          () => `Working directory: ${checkout}\n  Is directory a git repo: yes`,
        );
      });
      // Not as a further system message, which some local models refuse.
      system.push(`${system.pop() ?? ''}${await instructionsIn(checkout)}`);
    },

    'tool.definition'({ toolID }, definition) {
      definition.description =
        toolID === 'bash' ? SHELL_DESCRIPTION : definition.description.replace(CONTRARY_ADVICE, '');
    },

    'tool.execute.before'({ tool }, { args }) {
      const name = PATH_ARGUMENTS.get(tool);
      if (name) args[name] = inCheckout(args[name]);
      if (tool === 'apply_patch' && typeof args.patchText === 'string') {
        args.patchText = args.patchText.replace(
          PATCHED_FILE,
          (_, verb: string, path: string) => `${verb} ${inCheckout(path.trim())}`,
        );
      }
    },

    async 'tool.execute.after'({ tool, sessionID, args }, result) {
      if (tool !== 'read') return;
      const read = inCheckout(args.filePath);
      for (let dir = dirname(read); dir.startsWith(`${checkout}/`); dir = dirname(dir)) {
        if (shown.has(sessionID + dir)) continue;
        shown.add(sessionID + dir);
        result.output += await instructionsIn(dir, read);
      }
    },

    'shell.env'(_, { env }) {
      for (const name of shell.unset) env[name] = undefined;
      for (const [name, value] of Object.entries(shell.set)) env[name] = decodeURIComponent(value);
    },
  };
}
