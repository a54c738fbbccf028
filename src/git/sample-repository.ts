import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createBundle } from './bundles.ts';
import { openRepository } from './repository.ts';
import { Snapshot } from './snapshot.ts';
import { branchAlone, type Commits } from './transfer.ts';

/** One commit of given files in a scratch directory, which a router can read as it reads a mirror. */
export interface SampleRepository {
  snapshot(signal: AbortSignal): Snapshot;
  commits(have: readonly string[]): Promise<Commits>;
  close(): Promise<void>;
}

const committer = { name: 'Sample', email: 'sample@example.com' };

export async function openSampleRepository(
  branch: string,
  files: Readonly<Record<string, string>>,
): Promise<SampleRepository> {
  const dir = await mkdtemp(join(tmpdir(), 'steward-sample-'));
  const close = (): Promise<void> => rm(dir, { recursive: true, force: true });
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const input = [
    // With a fixed time it is always the same commit, so an agent's checkout of it is made once.
    `commit refs/heads/${branch}\ncommitter ${committer.name} <${committer.email}> 1767225600 +0000\n`,
    data('Add the project'),
    ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\n${data(text)}`),
  ].join('');
  try {
    const git = await openRepository(dir);
    await git.run(['fast-import', '--quiet'], { input });
    const start = await git.run(['rev-parse', `refs/heads/${branch}`]);
    return {
      snapshot: (signal) => new Snapshot(git, start, signal),
      async commits(have) {
        const bundle = have.includes(start) ? undefined : await createBundle(git, [start], []);
        return branchAlone(branch, { start, bundle, committer });
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
