import { createPrivateKey } from 'node:crypto';
import { SetupError } from '../domain/setup-error.ts';
import { resolvePath } from './agent-section.ts';
import { readTextFile } from './text-file.ts';

export interface AppKey {
  readonly id: string;
  /** PEM, wrapped as GitHub issues it. */
  readonly privateKey: string;
}

/** The GitHub App that the variables name, if they name one. */
export async function readAppKey(
  env: Readonly<Record<string, string>>,
  directory: string,
): Promise<AppKey | undefined> {
  const { GITHUB_APP_ID: id, GITHUB_APP_PRIVATE_KEY: key, GITHUB_APP_PRIVATE_KEY_FILE: file } = env;
  if (!id && !key && !file) return undefined;
  if (!id || !/^[\w.]{1,40}$/.test(id)) {
    throw wrong(
      "GITHUB_APP_ID is not set to an App's id. Copy the App ID from the App's settings on GitHub.",
    );
  }
  if (key && !file) return { id, privateKey: pem(key, 'GITHUB_APP_PRIVATE_KEY') };
  if (key || !file) {
    throw wrong('GITHUB_APP_ID needs exactly one of GITHUB_APP_PRIVATE_KEY and GITHUB_APP_PRIVATE_KEY_FILE.');
  }
  if (file.includes('PRIVATE KEY') || file.length > 1000) {
    throw wrong('GITHUB_APP_PRIVATE_KEY_FILE takes a path. Put the key itself in GITHUB_APP_PRIVATE_KEY.');
  }
  const path = resolvePath(directory, file);
  const text = await readTextFile(path);
  if (text === undefined) throw wrong(`${path} does not exist. Correct GITHUB_APP_PRIVATE_KEY_FILE.`);
  return { id, privateKey: pem(text, path) };
}

/** Each line is a secret of its own, so the key stays hidden however its lines are joined. */
export function keyLines({ privateKey }: AppKey): string[] {
  return privateKey.split('\n').filter((line) => /^[\w+/=]{16,}$/.test(line));
}

/** Service files and secret stores turn a key's line breaks into `\n` or spaces. */
function pem(written: string, where: string): string {
  const [, label, body = ''] = /-----BEGIN ((?:RSA )?PRIVATE KEY)-----([^-]*)-----END/.exec(written) ?? [];
  const lines = body.replace(/\\[rn]|\s/g, '').match(/.{1,64}/g) ?? [];
  const key = [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`, ''].join('\n');
  if (isRsaKey(key)) return key;
  throw wrong(
    `${where} does not hold an App's private key. Give the whole .pem file that GitHub generated, ` +
      'from its BEGIN line to its END line; in .env, put it in double quotes.',
  );
}

function isRsaKey(key: string): boolean {
  try {
    return createPrivateKey(key).asymmetricKeyType === 'rsa';
  } catch {
    return false;
  }
}

function wrong(message: string): SetupError {
  return new SetupError('settings', message);
}
