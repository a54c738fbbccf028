import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { BranchSpec } from '../../../src/domain/change.ts';
import { type MirrorOptions, openMirror } from '../../../src/git/mirror.ts';
import { githubGitConventions } from '../../../src/platforms/github/conventions.ts';

export const committer = { name: 'steward-bot', email: 'steward-bot@example.com' };
export const line: BranchSpec = { base: 'main', branch: 'steward/t-1' };
export const token = 'token-of-the-remote';
export const never = new AbortController().signal;

const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' };

/** A repository in which a test plays a person or a worker. */
export class Checkout {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  git(...args: string[]) {
    return this.raw(args).toString().trim();
  }

  raw(args: string[], input?: string | Buffer) {
    return execFileSync('git', args, { cwd: this.dir, env, input, stdio: 'pipe', maxBuffer: 2 ** 26 });
  }

  write(files: Record<string, string | Buffer | null>) {
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.dir, name);
      mkdirSync(dirname(path), { recursive: true });
      if (content === null) rmSync(path);
      else writeFileSync(path, content);
    }
  }

  /** `null` removes a file. */
  commit(files: Record<string, string | Buffer | null>, message = 'Change') {
    this.write(files);
    this.git('add', '-A');
    this.git('commit', '--allow-empty', '-m', message);
    return this.head();
  }

  head() {
    return this.git('rev-parse', 'HEAD');
  }

  push(branch: string) {
    this.git('push', 'origin', `HEAD:refs/heads/${branch}`);
  }

  pull(branch: string, ...options: string[]) {
    this.git('pull', '--no-rebase', '--no-edit', ...options, 'origin', branch);
  }

  bundle(...range: string[]) {
    return Readable.from([this.raw(['bundle', 'create', '-', ...range])]);
  }

  async unbundle(bundle: Readable) {
    const file = join(this.dir, '.git', 'incoming');
    writeFileSync(file, await buffer(bundle));
    this.git('bundle', 'unbundle', file);
  }
}

/** A bare repository whose `main` has one file, a person's clone of it, and a mirror. */
export async function openRemote() {
  const dir = mkdtempSync(join(tmpdir(), 'steward-git-'));
  const remote = new Checkout(join(dir, 'remote.git'));
  new Checkout(dir).git('init', '--bare', '--initial-branch=main', remote.dir);
  const clone = (folder: string, { name, email } = committer) => {
    new Checkout(dir).git(
      'clone',
      '-c',
      `user.name=${name}`,
      '-c',
      `user.email=${email}`,
      remote.dir,
      folder,
    );
    return new Checkout(join(dir, folder));
  };
  const person = clone('person', { name: 'owner', email: 'owner@example.com' });
  person.git('symbolic-ref', 'HEAD', 'refs/heads/main');
  person.commit({ 'install.md': 'instal\n' });
  person.push('main');

  const open = (options: Partial<MirrorOptions> = {}) =>
    openMirror({
      dir: join(dir, 'mirror'),
      remote: async () => ({ ...githubGitConventions, url: remote.dir, token, defaultBranch: 'main' }),
      committer,
      secrets: [],
      ...options,
    });
  const remove = () => rmSync(dir, { recursive: true, force: true });
  return { dir, remote, person, clone, open, mirror: await open(), remove };
}

export type TestRemote = Awaited<ReturnType<typeof openRemote>>;
