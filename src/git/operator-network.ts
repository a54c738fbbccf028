import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { promisify } from 'node:util';
import { operatorVariables } from './git.ts';

const CONFIG_FILES = /^(PATH|HOME|XDG_CONFIG_HOME|GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))$/;

/** The way to the remote and whom to trust on it. Nothing that changes the address, or turns verification off. */
const HONOURED = /^http\.(proxy(authmethod)?|(proxy)?ssl(cainfo|capath|cert|key|backend))$/;

/** The proxy and certificates that the operator's own git would use for this address. */
export async function operatorNetwork(dir: string, url: string): Promise<Record<string, string>> {
  if (!/^https?:/.test(url)) return {};
  const args = ['config', '-z', '--type=path', '--get-urlmatch', 'http', url];
  const env = { ...operatorVariables(CONFIG_FILES), GIT_DIR: dir };
  // Git exits with 1 when nothing is set.
  const { stdout } = await promisify(execFile)('git', args, { cwd: dir, env }).catch(() => ({ stdout: '' }));
  const settings = stdout.split('\0').flatMap((entry): [string, string][] => {
    const [key = '', value = ''] = entry.split('\n');
    return HONOURED.test(key) ? [[key, value]] : [];
  });
  return { ...(await nodeCertificates(dir)), ...Object.fromEntries(settings) };
}

/** Whoever gives Node a certificate for the API means git to trust it too. Git takes one file, in place of its own. */
async function nodeCertificates(dir: string): Promise<Record<string, string>> {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  // Node itself only warns of a file that it cannot read.
  const added = extra && (await readFile(extra, 'utf8').catch(() => ''));
  if (!added) return {};
  const file = join(dir, 'certificates.pem');
  await writeFile(file, [...rootCertificates, added].join('\n'));
  return { 'http.sslcainfo': file };
}
