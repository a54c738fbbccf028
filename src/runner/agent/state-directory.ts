import { randomUUID } from 'node:crypto';
import { lstat, mkdir, readFile, realpath, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';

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

  /** With `entry`, the agent gets that part of the login alone. */
  async lendLogin(login: string, file: string, entry?: string): Promise<void> {
    // After a crash, the last turn's copy may hold the only valid tokens.
    await this.returnLogin(login, file, entry);
    const { atime, mtime } = await stat(login);
    const whole = await readFile(login, 'utf8');
    const lent = entry === undefined ? whole : JSON.stringify({ [entry]: parseLogin(whole)?.[entry] });
    await utimes(await this.write(file, lent), atime, mtime);
  }

  /** Takes the copy away. Tokens that the agent refreshed replace the operator's, unless those are newer. */
  async returnLogin(login: string, file: string, entry?: string): Promise<void> {
    const path = await this.#withoutLinks(file);
    const copy = await lstat(path).catch(() => undefined);
    if (copy?.isFile() && copy.size < LOGIN_LIMIT && copy.mtime > (await stat(login)).mtime) {
      const tokens = refreshed(await readFile(login, 'utf8'), await readFile(path, 'utf8'), entry);
      const refreshedAt = new Date(Math.min(copy.mtimeMs, Date.now()));
      if (tokens) await replace(await realpath(login), tokens, refreshedAt);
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

/** The operator's login with the copy's tokens. Nothing if the agent was killed halfway through writing them. */
function refreshed(saved: string, copy: string, entry: string | undefined): string | undefined {
  const tokens = parseLogin(copy);
  if (entry === undefined) return tokens && copy;
  const others = parseLogin(saved);
  return others && tokens?.[entry]
    ? JSON.stringify({ ...others, [entry]: tokens[entry] }, null, 2)
    : undefined;
}

/** Nothing unless it is a JSON object. */
export function parseLogin(text: string): Record<string, unknown> | undefined {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
