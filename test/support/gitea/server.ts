import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { eventually } from '../eventually.ts';
import { freePort } from '../ports.ts';
import { startFront } from './front.ts';

export const logins = ['owner', 'writer', 'outsider', 'steward-bot'];
export const password = 'test-password';

const run = promisify(execFile);
const installer = path.join(import.meta.dirname, '../../../scripts/install-gitea.sh');

const settings = (
  dir: string,
  port: number,
  publicUrl = `http://127.0.0.1:${port}`,
) => `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${publicUrl}/
OFFLINE_MODE = true
DISABLE_SSH = true
LFS_START_SERVER = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[repository]
DISABLE_MIGRATIONS = true
[queue]
TYPE = channel
; A channel can take an item off before it notes it as queued, and then refuses it for ever. That pull request never merges.
[queue.pr_patch_checker]
TYPE = level
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

const inDirectory = (dir: string) => ({
  args: ['--work-path', dir, '--config', path.join(dir, 'app.ini')],
  // Each push starts Gitea's program anew for each hook, and fewer collections make that cheaper.
  env: { PATH: process.env.PATH, HOME: dir, GOGC: '400' },
});

/** A database with the accounts, none of them a site admin, and their tokens. Made once, since that takes seconds. */
async function prepared(program: string) {
  const key = createHash('sha256')
    .update(program)
    .update(await readFile(import.meta.filename))
    .digest('hex');
  const cache = path.join(process.env.XDG_CACHE_HOME ?? path.join(homedir(), '.cache'), 'repo-steward');
  const kept = path.join(cache, `gitea-accounts-${key.slice(0, 12)}`);
  if (existsSync(kept)) return kept;

  await mkdir(cache, { recursive: true });
  const dir = await mkdtemp(`${kept}.`);
  const { args, env } = inDirectory(dir);
  const gitea = async (...words: string[]) => (await run(program, [...args, ...words], { env })).stdout;
  await writeFile(path.join(dir, 'app.ini'), settings(dir, 1));
  await gitea('migrate');
  const tokens = {};
  for (const login of logins) {
    const account = ['--username', login, '--email', `${login}@example.test`, '--password', password];
    const printed = await gitea(
      'admin',
      'user',
      'create',
      ...account,
      '--must-change-password=false',
      '--access-token',
    );
    tokens[login] = /\b[\da-f]{40}\b/.exec(printed)?.[0];
  }
  await writeFile(path.join(dir, 'tokens.json'), JSON.stringify(tokens));
  // Another process may have been quicker.
  await rename(dir, kept).catch(() => rm(dir, { recursive: true }));
  return kept;
}

/** Runs a real Gitea on loopback, in a folder that goes with it. Behind a front, its links and clone addresses lead there. */
export async function startServer({ behindFront = false } = {}) {
  const program = (await run(installer)).stdout.trim();
  const dir = await mkdtemp(path.join(tmpdir(), 'steward-gitea-'));
  await cp(await prepared(program), dir, { recursive: true });
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const front = behindFront ? await startFront(url) : undefined;
  await writeFile(path.join(dir, 'app.ini'), settings(dir, port, front?.url));

  const { args, env } = inDirectory(dir);
  const child = spawn(program, [...args, 'web'], { env, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const ended = once(child, 'exit');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  async function close() {
    process.off('exit', kill);
    kill();
    await ended;
    await front?.close();
    await rm(dir, { recursive: true, force: true, maxRetries: 10 });
  }

  const isUp = eventually(async () => child.exitCode !== null || (await fetch(`${url}/api/healthz`)).ok, {
    timeout: 120_000,
  });
  if (!(await isUp.catch(() => false)) || child.exitCode !== null) {
    await close();
    throw new Error(`Gitea did not start:\n${output}`);
  }
  const tokens: Record<string, string> = JSON.parse(await readFile(path.join(dir, 'tokens.json'), 'utf8'));
  return { url, dir, tokens, front, close };
}
