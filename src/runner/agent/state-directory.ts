import { randomUUID } from 'node:crypto';
import {
  lstat,
  mkdir,
  readdir,
  readFile,
  realpath,
  rename,
  rm,
  stat,
  symlink,
  utimes,
  writeFile,
} from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { AgentConfiguration } from './profile.ts';

const LOGIN_LIMIT = 1_000_000;

type StateContents = Pick<AgentConfiguration, 'files' | 'links' | 'kept' | 'loginFile' | 'loginEntry'>;

/**
 * Where an agent keeps its settings and login. It lies apart from HOME, which jobs share and write at any time.
 * The host touches it only while the agent is dead, and trusts nothing that it finds there.
 */
export class StateDirectory {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** Writes this turn's settings, and lends the operator's login if there is one. */
  async furnish(
    { files, links = {}, kept, loginFile, loginEntry }: StateContents,
    login?: string,
  ): Promise<void> {
    // After a crash, the last turn's copy may hold the only valid tokens.
    if (login && loginFile) await this.returnLogin(login, loginFile, loginEntry);
    if (kept) await this.#removeAllBut(kept);
    for (const [file, content] of Object.entries(files)) await this.write(file, content);
    for (const [link, target] of Object.entries(links)) await symlink(target, await this.#vacated(link));
    if (login && loginFile) await this.lendLogin(login, loginFile, loginEntry);
  }

  async write(file: string, content: string): Promise<string> {
    const path = await this.#vacated(file);
    await writeFile(path, content, { flag: 'wx', mode: 0o600 });
    return path;
  }

  /** With `entry`, the agent gets that part of the login alone. */
  async lendLogin(login: string, file: string, entry?: string): Promise<void> {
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

  /** A command of an earlier turn may have left a plugin or a setting here. */
  async #removeAllBut(kept: RegExp): Promise<void> {
    for (const entry of await readdir(this.#root, { withFileTypes: true })) {
      if (kept.test(entry.name) && !entry.isSymbolicLink()) continue;
      await rm(join(this.#root, entry.name), { recursive: true, force: true });
    }
  }

  async #vacated(file: string): Promise<string> {
    const path = await this.#withoutLinks(file);
    await rm(path, { recursive: true, force: true });
    return path;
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
