import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';

const BYTES_PER_MILLISECOND = 100e6 / 8 / 1000;
const FILE_BYTES = 10_000;
const FILES_PER_COMMIT = 20;

export const gitEnv = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };

export interface SlowRemote {
  readonly url: string;
  /** Adds commits to `main`, each of which writes some files of the tree anew. */
  grow(commits: number): Promise<void>;
  close(): void;
}

/** A repository behind a line of 100 Mbit/s. The stand-in for GitHub would hold a whole pack back until it is made. */
export async function startSlowRemote(dir: string, treeBytes: number): Promise<SlowRemote> {
  execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', dir], { env: gitEnv });
  const server = createServer((request, response) => void serve(dir, request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  let written = 0;

  function* history(commits: number): Generator<string> {
    for (let commit = 0; commit < commits; commit++) {
      yield 'commit refs/heads/main\ncommitter A <a@example.com> now\ndata 6\nChange\n';
      if (commit === 0 && written > 0) yield 'from refs/heads/main^0\n';
      for (let left = FILES_PER_COMMIT; left > 0; left--) {
        const file = written++ % (treeBytes / FILE_BYTES);
        const text = randomBytes(FILE_BYTES * 0.75).toString('base64');
        yield `M 644 inline part-${Math.floor(file / 50)}/${file}.txt\ndata ${FILE_BYTES}\n${text}\n`;
      }
    }
  }

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/docs.git`,
    async grow(commits) {
      const git = spawn('git', ['fast-import', '--quiet', '--date-format=now'], { cwd: dir, env: gitEnv });
      const [[code]] = await Promise.all([once(git, 'exit'), pipeline(history(commits), git.stdin)]);
      if (code !== 0) throw new Error(`git fast-import ended with ${code}.`);
    },
    close: () => void server.close(),
  };
}

/** The commits that make a history of this size. Its text packs to three quarters. */
export function commitsFor(historyBytes: number): number {
  return Math.ceil(historyBytes / (FILE_BYTES * 0.75 * FILES_PER_COMMIT));
}

/** Version 2 of git's protocol, for fetches. */
async function serve(dir: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const greets = request.method === 'GET';
  const args = ['upload-pack', '--stateless-rpc', ...(greets ? ['--advertise-refs'] : []), dir];
  const git = spawn('git', args, { env: { ...gitEnv, GIT_PROTOCOL: 'version=2' } });
  if (!greets) (request.headers['content-encoding'] ? request.pipe(createGunzip()) : request).pipe(git.stdin);
  response.setHeader('content-type', `application/x-git-upload-pack-${greets ? 'advertisement' : 'result'}`);
  await pipeline(git.stdout, throttled, response);
}

async function* throttled(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let due: number | undefined;
  for await (const chunk of chunks) {
    due = (due ?? performance.now()) + chunk.length / BYTES_PER_MILLISECOND;
    if (due > performance.now()) await sleep(due - performance.now());
    yield chunk;
  }
}
