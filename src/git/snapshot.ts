import { posix } from 'node:path';
import type { Git } from './git.ts';
import { commitId } from './repository.ts';

const TIME_LIMIT_MS = 15_000;
const MAX_BYTES = 4 * 2 ** 20;
const MAX_LINKS = 5;
const COMMITS_SHOWN = 20;
const NAMES_SHOWN = 50;

const kinds = { '040000': 'directory', '120000': 'link', '160000': 'submodule' } as const;

/** What was asked for cannot be shown. The message tells the model why. */
export class Unreadable extends Error {
  override readonly name = 'Unreadable';
}

export interface TreeEntry {
  readonly name: string;
  readonly kind: 'file' | (typeof kinds)[keyof typeof kinds];
  readonly id: string;
}

export interface Lines {
  readonly lines: readonly string[];
  /** Git had more to say, and was stopped. */
  readonly isCut: boolean;
}

/**
 * One commit's files and history, for a model to read. Its text reaches git only as a literal path after `--`, or as a
 * fixed string. It is never joined into `COMMIT:PATH`, where git would take `x-gabc123` for another commit.
 */
export class Snapshot {
  readonly #git: Git;
  readonly #commit: string;
  readonly #signal: AbortSignal;

  constructor(git: Git, commit: string, signal: AbortSignal) {
    this.#git = git;
    this.#commit = commitId(commit);
    this.#signal = signal;
  }

  async list(path: string): Promise<TreeEntry[]> {
    const entry = await this.#follow(path);
    return entry.kind === 'directory' ? this.#entries([entry.id]) : [entry];
  }

  async read(path: string): Promise<Lines> {
    const { kind, id } = await this.#follow(path);
    if (kind !== 'file') throw new Unreadable(`That is a ${kind}, not a file.`);
    const { text, isCut } = await this.#run(['cat-file', 'blob', id]);
    if (text.includes('\0')) throw new Unreadable('That file is not text.');
    return { lines: splitLines(text), isCut };
  }

  /** The files whose path holds the text in any letter case, then the lines that do, each as `path:number:line`. */
  async search(wanted: string, path: string): Promise<Lines> {
    if (/[\0\n]/.test(wanted)) throw new Unreadable('Search for one line of text at a time.');
    const grep = ['grep', '-I', '--line-number', '--ignore-case', '--fixed-strings', '-e', wanted];
    const within = [this.#commit, '--', ...pathspec(path)];
    const [files, found] = await Promise.all([
      this.#run(['ls-tree', '-r', '--name-only', ...within]),
      this.#run([...grep, ...within]),
    ]);
    const lowerCase = wanted.toLowerCase();
    const named = splitLines(files.text).filter((file) => file.toLowerCase().includes(lowerCase));
    // A directory's name would otherwise fill the answer with its files.
    const more = named.length > NAMES_SHOWN ? [`[${named.length - NAMES_SHOWN} more such paths]`] : [];
    const lines = splitLines(found.text).map((line) => line.slice(this.#commit.length + 1));
    return { lines: [...named.slice(0, NAMES_SHOWN), ...more, ...lines], isCut: files.isCut || found.isCut };
  }

  /** The newest commits that changed the path. */
  async history(path: string): Promise<Lines> {
    const log = ['log', `--max-count=${COMMITS_SHOWN}`, '--format=%h %as %an: %s'];
    const { text, isCut } = await this.#run([...log, this.#commit, '--', ...pathspec(path)]);
    return { lines: splitLines(text), isCut };
  }

  /** AGENTS.md is often a link to another file. */
  async #follow(path: string, links = 0): Promise<TreeEntry> {
    const [name] = pathspec(path);
    if (name === undefined) return { name: '', kind: 'directory', id: this.#commit };
    const [entry] = await this.#entries([this.#commit, '--', name]);
    if (!entry) throw new Unreadable('The default branch has no such path.');
    if (entry.kind !== 'link') return entry;
    const { text: target } = await this.#run(['cat-file', 'blob', entry.id]);
    if (links === MAX_LINKS || target.startsWith('/'))
      throw new Unreadable('That link leads to no file of the repository.');
    return this.#follow(posix.join(posix.dirname(name), target), links + 1);
  }

  async #entries(what: readonly string[]): Promise<TreeEntry[]> {
    const { text } = await this.#run(['ls-tree', '-z', ...what]);
    return [...text.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g)].map(([, mode, id = '', name = '']) => ({
      name,
      kind: Object.entries(kinds).find(([known]) => known === mode)?.[1] ?? 'file',
      id,
    }));
  }

  async #run(args: readonly string[]): Promise<{ text: string; isCut: boolean }> {
    const chunks: Buffer[] = [];
    let size = 0;
    const full = new AbortController();
    const timeUp = AbortSignal.timeout(TIME_LIMIT_MS);
    const result = await this.#git
      .attempt(args, {
        // In the plain C locale, only ASCII letters have another case.
        env: { GIT_LITERAL_PATHSPECS: '1', LC_ALL: 'C.UTF-8' },
        settings: { 'core.quotePath': 'false' },
        signal: AbortSignal.any([this.#signal, full.signal, timeUp]),
        onOutput(chunk) {
          if (size >= MAX_BYTES) return full.abort();
          size += chunk.length;
          chunks.push(chunk);
        },
      })
      .catch((error: unknown) => {
        if (timeUp.aborted) throw new Unreadable('That took too long. Give a narrower path.');
        if (!full.signal.aborted) throw error;
      });
    // A search that finds nothing ends with 1.
    if (result && result.code !== 0 && result.code !== 1) throw this.#git.failure(args, result);
    return { text: Buffer.concat(chunks).toString(), isCut: full.signal.aborted };
  }
}

/** Empty for the root. */
function pathspec(path: string): string[] {
  const inside = posix.join('.', path).replace(/\/$/, '');
  if (/\0|^\.\.(\/|$)/.test(inside)) throw new Unreadable('That path is outside the repository.');
  return inside === '.' ? [] : [inside];
}

function splitLines(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/);
}
