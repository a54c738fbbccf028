import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { duration, type Figure, type Size, times } from './figure.ts';
import { shell, startPreparing } from './preparing.ts';
import { gitEnv } from './slow-remote.ts';

const COMMIT = 'commit refs/heads/main\ncommitter A <a@example.com> now\ndata 6\nChange\n';
const MEGABYTE = 1e6;

type Import = Generator<string | Buffer>;

function* tree(files: number): Import {
  yield COMMIT;
  for (let file = 0; file < files; file++) {
    const text = `export const value = ${file};\n`;
    yield `M 644 inline part-${Math.floor(file / 100)}/${file}.js\ndata ${text.length}\n${text}\n`;
  }
}

/** Commits that each rewrite one file with a megabyte that cannot be compressed, and a last that makes it small. */
function* history(megabytes: number): Import {
  for (let commit = 0; commit <= megabytes; commit++) {
    const data = randomBytes(commit < megabytes ? MEGABYTE : 10);
    yield `${COMMIT}${commit === 0 ? 'from refs/heads/main^0\n' : ''}M 644 inline data.bin\ndata ${data.length}\n`;
    yield data;
  }
}

async function importInto(remote: string, commands: Import): Promise<void> {
  const args = [
    '-c',
    'core.compression=0',
    'fast-import',
    '--quiet',
    '--date-format=now',
    '--big-file-threshold=1k',
  ];
  const git = spawn('git', args, { cwd: remote, env: gitEnv });
  const [[code]] = await Promise.all([once(git, 'exit'), pipeline(commands, git.stdin)]);
  assert.equal(code, 0, 'git fast-import failed');
}

/** One tree, first with next to no history and then with all of it. The remote gains a commit before each measured ticket. */
export async function measure({ quick }: Size): Promise<Figure> {
  const [files, megabytes] = quick ? [5000, 100] : [100_000, 2000];
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'steward-bench-')));
  const remote = join(dir, 'remote');
  await shell('git init -q --bare --initial-branch=main remote', dir);
  const runner = await startPreparing(dir, remote);

  /** `du` counts a shared file for the first directory that has it. */
  async function twoTickets(
    first: string,
    second: string,
  ): Promise<Record<'first' | 'time' | 'disk', number>> {
    const filling = await runner.prepare(first);
    await importInto(remote, history(0));
    const time = await runner.prepare(second);
    const usage = await shell(`du -sk ${first}/history ${second}`, join(dir, 'tickets'));
    return { first: filling, time, disk: (parseInt(usage.split('\n')[1]) * 1024) / MEGABYTE };
  }
  try {
    await importInto(remote, tree(files));
    const without = await twoTickets('T-1', 'T-2');
    await importInto(remote, history(megabytes));
    const long = await twoTickets('T-3', 'T-4');
    const counts = await shell(
      'git rev-list --count HEAD; git ls-files | wc -l',
      join(runner.rootOf('T-4'), 'repo'),
    );
    assert.equal(counts, `${megabytes + 4}\n${files + 1}\n`);

    const [time, disk] = [long.time / without.time, long.disk / without.disk];
    return {
      title: `a later ticket's clone of ${files.toLocaleString('en')} files and ${megabytes.toLocaleString('en')} MB of history`,
      measured: `${duration(long.time)} (${times(time)}) and ${long.disk.toFixed(0)} MB (${times(disk)})`,
      baseline: `${duration(without.time)} and ${without.disk.toFixed(0)} MB for the same tree with no history`,
      target: 'at most 1.5× each',
      met: time <= 1.5 && disk <= 1.5,
      notes: [
        `The first ticket to meet that history, which fills the mirror and the seed from a local remote, took ${duration(long.first)}.`,
      ],
    };
  } finally {
    await runner.close();
    await shell('rm -rf "$dir"', '/', { dir });
  }
}
