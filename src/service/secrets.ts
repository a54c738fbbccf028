import path from 'node:path';
import { parseEnv } from 'node:util';
import { SetupError } from '../domain/setup-error.ts';
import type { Settings } from './settings/index.ts';
import { holdsSecret, isOwnVariable, namesSecret } from './settings/secret-shapes.ts';
import { readTextFile } from './settings/text-file.ts';

type Variables = Record<string, string>;
type Environment = Readonly<Record<string, string | undefined>>;

export interface Secrets {
  readonly githubToken: string;
  readonly mergeToken?: string;
  readonly agentEnv: Variables;
  readonly routerEnv: Variables;
  /** The value of every secret that Steward knows, longest first. */
  readonly known: string[];
  readonly redact: (text: string) => string;
  /** The environment with the `.env` merged in. */
  readonly env: Variables;
}

/** A shorter value turns up in ordinary text, where hiding it would garble replies and refuse commits. */
const shortestSecret = 8;

export async function loadSecrets(settings: Settings, environment: Environment): Promise<Secrets> {
  const file = path.join(path.dirname(settings.file), '.env');
  const saved = await readDotenv(file);
  const env = { ...saved, ...withValues(environment) };

  const githubToken = token(env, 'GITHUB_TOKEN');
  if (!githubToken) {
    const fix = `Export the token of Steward's GitHub account, or put GITHUB_TOKEN=... in ${file}.`;
    throw new SetupError('settings', `GITHUB_TOKEN is not set. ${fix}`);
  }
  const mergeToken = token(env, 'GITHUB_MERGE_TOKEN');

  // A value in .env that the environment overrides may still be a live credential.
  const variables = [...Object.entries(env), ...Object.entries(saved)];
  const own = secretValues(variables.filter(([name]) => isOwnVariable(name)));

  function listed(role: 'agent' | 'router'): Variables {
    const entries = settings[role].env.map((name): [string, string] => {
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (value === undefined) {
        const fix = `Export it, put ${name}=... in ${file}, or take it off the list.`;
        throw new SetupError('settings', `${name} is listed in ${role}.env but is not set. ${fix}`);
      }
      if (own.some((secret) => value.includes(secret))) {
        const fix = `No agent may see those: take it off ${role}.env, or give it a key of its own.`;
        throw new SetupError('settings', `${name} holds one of Steward's own secrets. ${fix}`);
      }
      return [name, value];
    });
    return Object.fromEntries(entries);
  }
  const [agentEnv, routerEnv] = [listed('agent'), listed('router')];

  const agents = secretValues([...Object.entries(agentEnv), ...Object.entries(routerEnv)]);
  // Longest first, so that a secret which contains another is hidden whole.
  const known = [...new Set([...own, ...agents])].sort((a, b) => b.length - a.length);
  const redact = (text: string): string =>
    known.reduce((redacted, secret) => redacted.replaceAll(secret, '[redacted]'), text);
  return { githubToken, mergeToken, agentEnv, routerEnv, known, redact, env };
}

async function readDotenv(file: string): Promise<Variables> {
  // Node 20 takes all up to the next = for a name, so a line of spaces or of stray text hides the next variable.
  const lines = ((await readTextFile(file)) ?? '').split('\n').map((line) => line.trim());
  const variables = parseEnv(lines.join('\n'));
  const stray = Object.keys(variables)
    .find((name) => !/^[\w.-]+$/.test(name))
    ?.split('\n')[0];
  if (stray === undefined) return withValues(variables);
  const line = lines.findIndex((text) => text.includes(stray) && !/^(#|[\w.-]+ *=)/.test(text)) + 1;
  throw new SetupError(
    'settings',
    `${file}:${line}: This line is not NAME=value. Correct it, or start it with #.`,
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
