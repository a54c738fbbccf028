import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Content by path; null deletes the file. */
export type Files = Record<string, string | Buffer | null>;

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: { name: string; email: string; date: string };
  committer: { name: string; email: string; date: string };
  message: string;
}

/** Keeps the developer's own git settings out. */
export const gitEnvironment = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_LITERAL_PATHSPECS: '1',
  TZ: 'UTC',
};

const SETTINGS = `[core]
repositoryformatversion = 0
bare = true
fsync = none
[receive]
hideRefs = refs/pull
autogc = false
[gc]
auto = 0
[maintenance]
auto = false
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
`;

const RULESET_HOOK = `#!/bin/sh
[ -z "$RULESET_REFUSAL" ] && exit 0
printf '%s\\n' "$RULESET_REFUSAL" >&2
exit 1
`;

const emailOf = (login: string) => `${login}@users.noreply.example`;

/** A bare repository. Calls block, which makes each API request atomic. */
export class Git {
  readonly directory: string;
  /** Nothing is ever pruned, and each read of a commit's checks would otherwise start a process. */
  readonly #commits = new Set<string>();

  constructor(directory: string) {
    this.directory = directory;
    for (const folder of ['hooks', 'objects/info', 'objects/pack', 'refs/heads'])
      mkdirSync(join(directory, folder), { recursive: true });
    writeFileSync(join(directory, 'HEAD'), 'ref: refs/heads/main\n');
    writeFileSync(join(directory, 'config'), SETTINGS);
    writeFileSync(join(directory, 'hooks/pre-receive'), RULESET_HOOK, { mode: 0o755 });
  }

  attempt(args: string[], { input, env }: { input?: Buffer; env?: Record<string, string> } = {}) {
    const result = spawnSync('git', args, {
      input,
      env: { ...gitEnvironment, GIT_DIR: this.directory, ...env },
      maxBuffer: Infinity,
    });
    if (result.error) throw result.error;
    return result;
  }

  run(args: string[], options?: Parameters<Git['attempt']>[1]): string {
    const { status, stdout, stderr } = this.attempt(args, options);
    if (status !== 0) throw new Error(`git ${args.join(' ')} failed: ${stderr}`);
    return stdout.toString();
  }

  /** The one-line answer of a command for which exit status 1 means "there is none". */
  #ask(args: string[]): string | undefined {
    const { status, stdout, stderr } = this.attempt(args);
    if (status !== 0 && status !== 1) throw new Error(`git ${args.join(' ')} failed: ${stderr}`);
    return status === 0 ? stdout.toString().trim() : undefined;
  }

  resolve(ref: string): string | undefined {
    if (this.#commits.has(ref)) return ref;
    if (/^refs\/heads\/[\w/-]+$/.test(ref)) return this.#tip(ref);
    const sha = this.#ask(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
    if (sha) this.#commits.add(sha);
    return sha;
  }

  mergeBase(one: string, other: string): string | undefined {
    return this.#ask(['merge-base', one, other]);
  }

  /** Undefined on a conflict. */
  mergedTree(base: string, head: string): string | undefined {
    return this.#ask(['merge-tree', '--write-tree', '--allow-unrelated-histories', base, head]);
  }

  branches(): Map<string, string> {
    const names = readdirSync(join(this.directory, 'refs/heads'), { recursive: true, encoding: 'utf8' });
    const tips = names
      .filter((name) => !name.endsWith('.lock'))
      .sort()
      .map((name) => [name, this.#tip(`refs/heads/${name}`)] as const);
    return new Map(tips.filter(([, sha]) => sha));
  }

  /** Refs are never packed here, so each is a file, and reading that spares a process. */
  #tip(ref: string): string | undefined {
    try {
      const sha = readFileSync(join(this.directory, ref), 'utf8').trim();
      this.#commits.add(sha);
      return sha;
    } catch (error) {
      if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes(error.code)) return undefined;
      throw error;
    }
  }

  read(ref: string, path: string): Buffer | undefined {
    const { status, stdout } = this.attempt(['cat-file', 'blob', `${ref}:${path}`]);
    return status === 0 ? stdout : undefined;
  }

  /** Newest first. */
  log(...range: string[]): Commit[] {
    const format = '--format=%H%n%T%n%P%n%an%n%ae%n%ad%n%cn%n%ce%n%cd%n%B';
    const entries = this.run(['log', '-z', '--date=format-local:%Y-%m-%dT%H:%M:%SZ', format, ...range]);
    return entries
      .split('\0')
      .filter(Boolean)
      .map((entry) => {
        const [sha, tree, parents, ...rest] = entry.split('\n');
        const [author, committer] = [rest.slice(0, 3), rest.slice(3, 6)].map(([name, email, date]) => ({
          name,
          email,
          date,
        }));
        const message = rest.slice(6).join('\n').trimEnd();
        return { sha, tree, parents: parents.split(' ').filter(Boolean), author, committer, message };
      });
  }

  commit(branch: string, files: Files, by: { login: string; message: string; parent?: string }): string {
    const data = (content: string | Buffer) => [`data ${Buffer.byteLength(content)}\n`, content, '\n'];
    const now = Math.floor(Date.now() / 1000);
    const script = [
      `commit refs/heads/${branch}\nmark :1\ncommitter ${by.login} <${emailOf(by.login)}> ${now} +0000\n`,
      ...data(by.message),
      by.parent ? `from ${by.parent}\n` : '',
      ...Object.entries(files).flatMap(([path, content]) =>
        content === null
          ? [`D ${JSON.stringify(path)}\n`]
          : [`M 100644 inline ${JSON.stringify(path)}\n`, ...data(content)],
      ),
      '\nget-mark :1\n',
    ];
    const input = Buffer.concat(script.map((part) => Buffer.from(part)));
    return this.run(['fast-import', '--quiet', '--force'], { input }).trim();
  }

  commitTree(tree: string, parents: string[], login: string, message: string): string {
    const identity = ['-c', `user.name=${login}`, '-c', `user.email=${emailOf(login)}`];
    const args = [...identity, 'commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])];
    return this.run(args, { input: Buffer.from(message) }).trim();
  }
}
