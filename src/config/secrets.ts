import path from 'node:path';
import type { ForgeName } from '../domain/repository.ts';
import { SetupError } from '../domain/setup-error.ts';
import { tokenShape } from '../domain/token-rights.ts';
import { resolvePath } from './agent-section.ts';
import { type AppKey, keyLines, readAppKey } from './app-key.ts';
import { readDotenv, swallowedIn } from './dotenv-file.ts';
import type { RunnerSettings, Settings } from './index.ts';
import { readSigningKeys } from './notifications-section.ts';
import { makePrivate } from './privacy.ts';
import { readRunnerTokens, type RunnerTokens } from './runner-tokens.ts';
import { holdsSecret, isOwnVariable, namesSecret } from './secret-shapes.ts';

type Variables = Record<string, string>;
type GivenVariables = Readonly<Record<string, string | undefined>>;

export interface Secrets {
  /** Each is set whenever its section is, and its `webhookSecret` whenever that has a `webhook`. */
  readonly github?: {
    /** An App where one is set, else a token. */
    readonly credential: { readonly token: string } | { readonly app: AppKey };
    readonly webhookSecret?: string;
    readonly mergeToken?: string;
  };
  readonly gitea?: { readonly token: string; readonly webhookSecret?: string };
  /** Either may be missing, which is a problem of that source alone. */
  readonly slack?: { readonly botToken?: string; readonly appToken?: string };
  /** Set whenever `runners` is. */
  readonly runnerTokens?: RunnerTokens;
  /** Those of the notifications' webhooks, by the name of their variable. */
  readonly signingKeys: Readonly<Record<string, Buffer>>;
  readonly agentEnv: Variables;
  readonly routerEnv: Variables;
  /** The value of every secret that Steward knows, longest first. `remember` changes it, so keep no copy. */
  readonly known: string[];
  /** Adds a short-lived token to the known secrets. */
  readonly remember: (token: string) => void;
  readonly redact: (text: string) => string;
  /** The files that secrets were read from, which no agent may see. */
  readonly files: readonly string[];
  /** The environment with the `.env` merged in. */
  readonly env: Variables;
}

/** A shorter value turns up in ordinary text, where hiding it would garble replies and refuse commits. */
const shortestSecret = 8;
/** Twice the life of an App's token. */
const rememberFor = 2 * 3_600_000;

export type RunnerSecrets = Pick<Secrets, 'agentEnv' | 'redact' | 'files' | 'env'> & {
  readonly runnerToken: string;
};

/** The environment and the `.env` beside a settings file. */
interface LoadedVariables {
  readonly file: string;
  readonly env: Variables;
  /** The values of Steward's own credentials. */
  readonly own: string[];
}

export async function loadSecrets(settings: Settings, environment: GivenVariables): Promise<Secrets> {
  makePrivate(dotenvBeside(settings.file));
  const found = await find(settings, environment);
  const { file, env, own } = found;
  const app = settings.github && (await readAppKey(env, path.dirname(file)));
  if (app) own.push(...keyLines(app));
  const tokens = {
    github: settings.github && {
      credential: app ? { app } : { token: forgeToken('github', found) },
      webhookSecret: readWebhookSecret('github', settings, found),
      mergeToken: token(env, 'GITHUB_MERGE_TOKEN'),
    },
    gitea: settings.gitea && {
      token: forgeToken('gitea', found),
      webhookSecret: readWebhookSecret('gitea', settings, found),
    },
    slack: settings.slack && {
      botToken: token(env, 'SLACK_BOT_TOKEN'),
      appToken: token(env, 'SLACK_APP_TOKEN'),
    },
    runnerTokens: settings.runners && readRunnerTokens(env),
    signingKeys: readSigningKeys(settings.notifications, env, file),
  };
  own.push(...Object.values(tokens.signingKeys).map((key) => key.toString('base64')));
  const agentEnv = readListedVariables('agent', settings.agent.env, found);
  const routerEnv = readListedVariables('router', settings.router.env, found);
  const agents = secretValues([...Object.entries(agentEnv), ...Object.entries(routerEnv)]);
  const keyFile = env.GITHUB_APP_PRIVATE_KEY_FILE;
  const keyFiles = keyFile ? [resolvePath(path.dirname(file), keyFile)] : [];
  keyFiles.forEach(makePrivate);
  const files = [file, ...keyFiles, ...(settings.runners?.tls ? [settings.runners.tls.key] : [])];
  return {
    ...tokens,
    agentEnv,
    routerEnv,
    files,
    env,
    ...createRedactor([...own, ...agents]),
  };
}

export async function loadRunnerSecrets(
  settings: RunnerSettings,
  environment: GivenVariables,
): Promise<RunnerSecrets> {
  makePrivate(dotenvBeside(settings.file));
  const found = await find(settings, environment);
  const agentEnv = readListedVariables('agent', settings.agent.env, found);
  const { redact } = createRedactor([...found.own, ...secretValues(Object.entries(agentEnv))]);
  return { runnerToken: runnerToken(found), agentEnv, redact, files: [found.file], env: found.env };
}

export type RouterSecrets = Pick<Secrets, 'agentEnv' | 'routerEnv' | 'redact' | 'files'>;

/** Enough to run a router, on a machine that may have no other credential. */
export async function loadRouterSecrets(
  settings: Settings,
  environment: GivenVariables,
): Promise<RouterSecrets> {
  const found = await find(settings, environment);
  const { env, redact } = await secretsInReach(settings, environment);
  const agentEnv = Object.fromEntries(
    Object.entries(env).filter(([name]) => settings.agent.env.includes(name)),
  );
  const keyFile = env.GITHUB_APP_PRIVATE_KEY_FILE;
  const files = [found.file, ...(keyFile ? [resolvePath(path.dirname(found.file), keyFile)] : [])];
  return { agentEnv, routerEnv: readListedVariables('router', settings.router.env, found), redact, files };
}

/** For commands, which need no credential: whatever secrets are in reach, so that they can hide them. */
export async function secretsInReach(
  settings: Settings,
  environment: GivenVariables,
): Promise<Pick<Secrets, 'redact' | 'env'>> {
  const { env, own } = await find(settings, environment);
  const names = new Set([...settings.agent.env, ...settings.router.env]);
  const agents = secretValues(Object.entries(env).filter(([name]) => names.has(name)));
  return { env, redact: createRedactor([...own, ...agents]).redact };
}

export const dotenvBeside = (settingsFile: string): string => path.join(path.dirname(settingsFile), '.env');

async function find(
  settings: Settings | RunnerSettings,
  environment: GivenVariables,
): Promise<LoadedVariables> {
  const file = dotenvBeside(settings.file);
  const used = [...settings.agent.env, ...('router' in settings ? settings.router.env : [])];
  const saved = withValues(await readDotenv(file, used));
  const env = { ...saved, ...withValues(environment) };
  // A value in .env that the environment overrides may still be a live credential.
  const variables = [...Object.entries(env), ...Object.entries(saved)];
  return { file, env, own: secretValues(variables.filter(([name]) => isOwnVariable(name))) };
}

function readListedVariables(
  role: 'agent' | 'router',
  names: readonly string[],
  { file, env, own }: LoadedVariables,
): Variables {
  const entries = names.map((name): [string, string] => {
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (value === undefined) {
      const fix = `Export it, put ${name}=... in ${file}, or take it off the list.`;
      throw new SetupError('settings', `${name} is listed in ${role}.env but is not set. ${fix}`);
    }
    // A service manager reads its own file of variables, in which the same slip can happen.
    const swallowed = swallowedIn(name, value);
    if (swallowed) throw new SetupError('settings', `${name} ${swallowed}`);
    if (own.some((secret) => value.includes(secret))) {
      const fix = `No agent may see those: take it off ${role}.env, or give it a key of its own.`;
      throw new SetupError('settings', `${name} holds one of Steward's own secrets. ${fix}`);
    }
    return [name, value];
  });
  return Object.fromEntries(entries);
}

function runnerToken({ env, file }: LoadedVariables): string {
  const value = token(env, 'STEWARD_RUNNER_TOKEN');
  if (value && value.length >= 16) return value;
  throw new SetupError(
    'settings',
    'STEWARD_RUNNER_TOKEN is not set, or has fewer than 16 characters. Make one with `openssl rand -hex 32`, ' +
      `put it in the environment or in ${file}, and set the same one on the service as STEWARD_RUNNER_TOKEN_<NAME>.`,
  );
}

function createRedactor(secrets: readonly string[]): Pick<Secrets, 'known' | 'remember' | 'redact'> {
  // Longest first, so that a secret which contains another is hidden whole.
  const byLength = (a: string, b: string): number => b.length - a.length;
  const known = [...new Set(secrets)].sort(byLength);
  function remember(secret: string): void {
    known.push(secret);
    known.sort(byLength);
    setTimeout(() => known.splice(known.indexOf(secret), 1), rememberFor).unref();
  }
  const redact = (text: string): string =>
    known
      .reduce((redacted, secret) => redacted.replaceAll(secret, '[redacted]'), text)
      .replace(tokenShape, '[redacted]');
  return { known, remember, redact };
}

function readWebhookSecret(
  section: ForgeName,
  settings: Settings,
  { env, file }: LoadedVariables,
): string | undefined {
  const forge = section === 'gitea' ? 'Gitea' : 'GitHub';
  const name = `${section.toUpperCase()}_WEBHOOK_SECRET`;
  if (env[name] || !settings[section]?.webhook) return env[name];
  const fix = `Export the secret that the webhook has on ${forge}, or put ${name}=... in ${file}.`;
  throw new SetupError('settings', `${section}.webhook is set, but ${name} is not. ${fix}`);
}

function forgeToken(forge: ForgeName, { env, file }: LoadedVariables): string {
  const value = token(env, `${forge.toUpperCase()}_TOKEN`);
  if (value) return value;
  if (forge === 'gitea') {
    const fix = `Export the token of Steward's Gitea account, or put GITEA_TOKEN=... in ${file}.`;
    throw new SetupError('settings', `GITEA_TOKEN is not set. ${fix}`);
  }
  throw new SetupError(
    'settings',
    `GITHUB_TOKEN is not set. Export the token of Steward's GitHub account, or put GITHUB_TOKEN=... in ${file}. ` +
      'For a GitHub App, set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY_FILE in its place.',
  );
}

/** An empty variable counts as unset, which is how CI systems and service files pass a missing one. */
function withValues(environment: object): Variables {
  const entries = Object.entries(environment).flatMap(([name, value]: [string, unknown]) =>
    typeof value === 'string' && value.trim() ? [[name, value.trim()] as const] : [],
  );
  return Object.fromEntries(entries);
}

function token(env: Variables, name: string): string | undefined {
  const value = env[name];
  if (value === undefined || /^[!-~]+$/.test(value)) return value;
  throw new SetupError(
    'settings',
    `${name} has a space or another character that no token has. Copy it again.`,
  );
}

function secretValues(variables: [string, string][]): string[] {
  return variables.filter(([name, value]) => isSecret(name, value)).map(([, value]) => value);
}

function isSecret(name: string, value: string): boolean {
  if (value.length < shortestSecret) return false;
  if (holdsSecret(value)) return true;
  if (/^https?:\/\/[^?]*$/.test(value) || /_(FILE|PATH|DIR)$/i.test(name)) return false;
  const looksRandom = /^[A-Za-z0-9+=_]{32,}$/.test(value) && /\d/.test(value);
  // GitHub Actions sets GITHUB_SHA, a commit id that replies must be able to show.
  return namesSecret(name) || (looksRandom && !isOwnVariable(name));
}
