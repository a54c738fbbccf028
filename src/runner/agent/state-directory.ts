import { randomUUID } from 'node:crypto';
import { lstat, mkdir, readFile, realpath, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const LOGIN_LIMIT = 1_000_000;

/**
 * Where an agent keeps its settings and login. It lies apart from HOME, which jobs share and write at any time.
 * The host touches it only while the agent is dead, and trusts nothing that it finds there.
 */
export class StateDirectory {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async write(file: string, content: string): Promise<string> {
    const path = await this.#withoutLinks(file);
    await rm(path, { recursive: true, force: true });
    await writeFile(path, content, { flag: 'wx', mode: 0o600 });
    return path;
  }

  async lendLogin(login: string, file: string): Promise<void> {
    // After a crash, the last turn's copy may hold the only valid tokens.
    await this.returnLogin(login, file);
    const { atime, mtime } = await stat(login);
    await utimes(await this.write(file, await readFile(login, 'utf8')), atime, mtime);
  }

  /** Takes the copy away. Tokens that the agent refreshed replace the operator's, unless those are newer. */
  async returnLogin(login: string, file: string): Promise<void> {
    const path = await this.#withoutLinks(file);
    const copy = await lstat(path).catch(() => undefined);
    if (copy?.isFile() && copy.size < LOGIN_LIMIT && copy.mtime > (await stat(login)).mtime) {
      const tokens = await readFile(path, 'utf8');
      const refreshedAt = new Date(Math.min(copy.mtimeMs, Date.now()));
      if (isJson(tokens)) await replace(await realpath(login), tokens, refreshedAt);
    }
    await rm(path, { recursive: true, force: true });
  }

  /** Makes every step of the way to a file a real directory, whatever the agent left there. */
  async #withoutLinks(file: string): Promise<string> {
    let path = this.#root;
    for (const step of file.split('/')) {
      const found = await lstat(path).catch(() => undefined);
      if (!found?.isDirectory()) {
        await rm(path, { force: true });
        await mkdir(path, { mode: 0o700 });
      }
      path = join(path, step);
    }
    return path;
  }
}

async function replace(file: string, content: string, time: Date): Promise<void> {
  const draft = `${file}.${randomUUID()}`;
  await writeFile(draft, content, { mode: 0o600 });
  await utimes(draft, time, time);
  await rename(draft, file);
}

/** An agent that was killed may have written half of it. */
function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
