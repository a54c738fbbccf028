import { appendFile } from 'node:fs/promises';
import { parse } from 'dotenv';
import { makePrivate } from '../config/privacy.ts';
import { slackManifestFile, usualKey, type InitAnswers } from '../config/starter.ts';
import { readTextFile } from '../config/text-file.ts';
import { SetupError } from '../domain/setup-error.ts';
import type { AskSecret } from './questions.ts';

export function forgeToken({ gitea }: InitAnswers): { variable: string; forge: string; kind: string } {
  return gitea
    ? {
        variable: 'GITEA_TOKEN',
        forge: 'Gitea',
        kind: 'access token, with the scopes write:repository, write:issue, read:user and read:organization',
      }
    : { variable: 'GITHUB_TOKEN', forge: 'GitHub', kind: 'classic token, with the scope `repo`' };
}

/** Where each of Slack's tokens comes from. */
export const slackTokens: ReadonlyMap<string, string> = new Map([
  [
    'SLACK_BOT_TOKEN',
    `Create a Slack app from the manifest ${slackManifestFile}, and install it: that gives its bot token (xoxb-…).`,
  ],
  [
    'SLACK_APP_TOKEN',
    "Under the Slack app's Basic Information, make an app-level token (xapp-…) with the scope connections:write.",
  ],
]);

export interface FirstSecrets {
  /** What `.env` gains. */
  readonly addition: string;
  /** The variables that are still set nowhere. */
  readonly missing: string[];
}

interface Sources {
  readonly dotenv: string;
  readonly env: NodeJS.ProcessEnv;
  /** A secret in the environment is written to disk only on request. */
  readonly saveEnv: boolean;
  readonly askSecret: AskSecret;
}

/** Asks for each secret that a start needs, and that is not there yet. */
export async function gatherSecrets(
  answers: InitAnswers,
  { dotenv, env, saveEnv, askSecret }: Sources,
): Promise<FirstSecrets> {
  const text = (await readTextFile(dotenv)) ?? '';
  const saved = parse(text);
  const key = usualKey(answers);
  const wanted = new Map<string, string>();
  const { variable, forge, kind } = forgeToken(answers);
  const aboutToken = `Steward needs a ${forge} account of its own, with write access: it ignores its own account's messages.
Give that account's ${kind}.`;
  if (answers.gitea || !(env.GITHUB_APP_ID || saved.GITHUB_APP_ID)) wanted.set(variable, aboutToken);
  if (key) wanted.set(key, "The agent needs the key of the model's provider.");
  if (answers.slack) for (const [name, about] of slackTokens) wanted.set(name, about);

  let addition = '';
  const missing: string[] = [];
  for (const [name, about] of wanted) {
    const exported = env[name]?.trim();
    if (saved[name] || (exported && !saveEnv)) continue;
    const value = exported || (await askSecret(name, about));
    if (!value) missing.push(name);
    if (value || saved[name] === undefined) addition += assignment(name, value);
  }
  return { addition: addition && /[^\n]$/.test(text) ? `\n${addition}` : addition, missing };
}

function assignment(name: string, value: string): string {
  const line = /^[\w.+/=:-]*$/.test(value) ? `${name}=${value}\n` : `${name}='${value}'\n`;
  if (parse(line)[name] === value) return line;
  throw new SetupError('settings', `${name} cannot be written to .env as it is. Copy it again.`);
}

/** The file is private before it holds anything, and stays so when a shell later writes over it. */
export async function saveSecrets(dotenv: string, { addition }: FirstSecrets): Promise<void> {
  const isPrivate = makePrivate(dotenv);
  if (!addition) return;
  if (!isPrivate) throw new Error('every account can read it, and this one may not change that');
  await appendFile(dotenv, addition, { mode: 0o600 });
}
