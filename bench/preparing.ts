import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openMirror } from '../src/git/mirror.ts';
import { githubGitConventions } from '../src/platforms/github/conventions.ts';
import { createRunner } from '../src/runner/index.ts';
import { openSandbox } from '../src/runner/sandbox/index.ts';
import { timed } from './figure.ts';
import { gitEnv } from './slow-remote.ts';

export interface Preparing {
  /** Milliseconds from nothing to a clone that is ready for the worker. */
  prepare(ticket: string): Promise<number>;
  rootOf(ticket: string): string;
  remove(ticket: string): Promise<void>;
  close(): Promise<void>;
}

/** The `prepare` activity's own code, with the mirror and the sandbox, for the repository at `url`. */
export async function startPreparing(
  dir: string,
  url: string,
  workspace = {},
  access = {},
): Promise<Preparing> {
  const sandbox = await openSandbox({
    kind: 'bubblewrap',
    dir: join(dir, 'sandbox'),
    hidden: [dir],
    mounts: [],
  });
  const mirror = await openMirror({
    dir: join(dir, 'mirror'),
    remote: async () => ({ ...githubGitConventions, url, token: '', defaultBranch: 'main' }),
    committer: { name: 'steward-bot', email: 'steward-bot@example.com' },
    secrets: [],
  });
  const extras = { isNew: true, wants: (): boolean => false };
  const control = {
    fetchCommits: (branch: string, have: string[]): unknown =>
      mirror.commits({ base: 'main', branch }, have, undefined, extras),
    terms: (): unknown => Promise.resolve({ repository: 'github-1', workspace, budgets: {} }),
  };
  const runner = await createRunner({
    ...{ dir: join(dir, 'tickets'), sandbox, control, redact: (text: string) => text },
    access: { env: {}, hosts: [], readable: [], ...access },
  });
  return {
    prepare: (ticket) =>
      timed(async () => {
        const { passed, output } = await runner.prepare(ticket, new AbortController().signal);
        assert.ok(passed, output);
      }),
    rootOf: (ticket) => join(dir, 'tickets', ticket),
    remove: (ticket) => runner.remove(ticket),
    async close() {
      await runner.close();
      mirror.close();
      await sandbox.close();
    },
  };
}

export async function shell(script: string, cwd: string, env = {}): Promise<string> {
  const options = { cwd, env: { ...gitEnv, ...env }, maxBuffer: 2 ** 28 };
  return (await promisify(execFile)('/bin/sh', ['-ec', script], options)).stdout;
}
