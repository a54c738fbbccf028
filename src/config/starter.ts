import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { providers } from '../gateway/providers.ts';
import type { AgentSection } from './settings.ts';

export interface InitAnswers {
  /** Names and patterns. */
  readonly repositories: readonly string[];
  readonly apiUrl?: string;
  /** The address of the Gitea that hosts it, in place of GitHub. */
  readonly gitea?: string;
  readonly slack?: boolean;
  readonly allow: readonly string[];
  readonly agent: AgentSection['use'];
  readonly model?: string;
  readonly command?: readonly string[];
  readonly sandbox: AgentSection['sandbox'];
}

export interface ProposedCommands {
  readonly prepare?: string | undefined;
  readonly check?: string | undefined;
}

/** By the repository's `owner/name`. */
export type Proposals = Map<string, ProposedCommands>;

/** What a workspace makes its Slack app from. */
export const slackManifestFile = fileURLToPath(new URL('../../assets/slack-manifest.json', import.meta.url));

/** The variable in which the model's provider usually gets its key. */
export function usualKey({ agent, model }: InitAnswers): string | undefined {
  const provider = agent === 'claude' ? 'anthropic' : agent === 'codex' ? 'openai' : model?.split('/')[0];
  return providers.get(provider?.toLowerCase() ?? '')?.key;
}

/** The short, commented file that `steward init` writes. */
export function starterSettings(answers: InitAnswers, proposals: Proposals = new Map()): string {
  const key = usualKey(answers);
  const lines = [
    `# yaml-language-server: $schema=${new URL('../../schemas/settings.json', import.meta.url).href}`,
    "# Steward's settings. Its docs/settings.md lists them all.",
    '# Secrets go in the environment or in a .env beside this file, never here.',
    '',
    answers.gitea ? 'gitea:' : 'github:',
    setting('url', answers.gitea),
    setting('repository', answers.repositories.length > 1 ? answers.repositories : answers.repositories[0]),
    setting('apiUrl', answers.apiUrl),
    '',
    ...(answers.slack
      ? ['slack: {} # SLACK_BOT_TOKEN and SLACK_APP_TOKEN; docs/slack.md has the rest', '']
      : []),
    'agent:',
    setting('use', answers.agent, 'opencode, claude, codex or custom'),
    setting('model', answers.model),
    setting('command', answers.command),
    setting('env', key ? [key] : [], "the model's key, and any variables for the agent"),
    setting('sandbox', answers.sandbox, 'bubblewrap, or none to run the agent unconfined'),
    '',
    ...buildSettings(answers.repositories, proposals),
    '',
    'budgets:',
    '  # ticketCost: 20 # US dollars for a ticket, until a person says to go on; `none` lifts a cap',
    '  # dailyCost: 200 # for all work in a day',
    '',
    'policy:',
    setting(
      'allow',
      answers.allow,
      `who may ask: logins, team:ORG/SLUG, permission:write${answers.slack ? ', slack:MEMBER_ID' : ''}`,
    ),
    '  mode: observe # unasked work that fits a rule: off, observe (only recorded) or auto',
    '  # rules:',
    '  #   - { id: typos, instruction: Fix reported typos in the docs. }',
  ];
  return `${lines.filter((line) => line !== undefined).join('\n')}\n`;
}

function buildSettings(repositories: readonly string[], proposals: Proposals): (string | undefined)[] {
  const own = repositories.length === 1 ? proposals.get(repositories[0] ?? '') : undefined;
  const notes = { prepare: 'readies each new clone', check: 'must pass before anything is pushed' };
  const workspace = own
    ? [setting('prepare', own.prepare, notes.prepare), setting('check', own.check, notes.check)]
    : [`  # prepare: npm ci # ${notes.prepare}`, `  # check: npm test # ${notes.check}`];
  if (own || proposals.size === 0) return ['workspace:', ...workspace];
  const overrides = [...proposals].map(([name, commands]) => [name, { workspace: commands }] as const);
  return [stringify({ repositories: Object.fromEntries(overrides) }, { lineWidth: 0 }).trimEnd()];
}

function setting(
  key: string,
  value: string | readonly string[] | undefined,
  note?: string,
): string | undefined {
  if (value === undefined) return undefined;
  const written = stringify(value, {
    collectionStyle: 'flow',
    flowCollectionPadding: false,
    blockQuote: false,
    doubleQuotedAsJSON: true,
    lineWidth: 0,
  });
  return `  ${key}: ${written.trim()}${note ? ` # ${note}` : ''}`;
}
