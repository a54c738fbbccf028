import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { NO_LIMITS } from '../../../../src/runner/sandbox/limits/limits.ts';
import { forkCeilingProgram } from '../../../../src/runner/sandbox/limits/watched-tree.ts';
import { eventually } from '../../../support/eventually.ts';
import { bestSandbox, needsSandbox } from '../../../support/sandbox.ts';
import { type Fixture, openFixture, sleeper } from './fixture.ts';

const MB = 2 ** 20;
const write = (file: string, megabytes: number) => `head -c ${megabytes * MB} /dev/zero > ${file}`;
/** A shell that keeps this much in a variable. */
const hold = (megabytes: number) => `(x=$(head -c ${megabytes * MB} /dev/zero | tr '\\0' x); sleep 600; :)`;
const times = (count: number, command: string) => `for i in $(seq ${count}); do ${command} & done; wait`;

describe('resource limits', () => {
  let t: Fixture;
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });
  afterEach(() => t?.close());
  const open = async (limits, kind = bestSandbox) =>
    (t = await openFixture(kind, { limits: { ...NO_LIMITS, ...limits } }));

  for (const kind of ['none', 'bubblewrap'] as const) {
    it(`end the tree that passes one, and no other (sandbox: ${kind})`, async function () {
      if (kind === 'bubblewrap') needsSandbox(this);
      await open({ memory: 24 * MB, processes: 30 }, kind);
      const [doomed, spared] = [sleeper(), sleeper()];
      await t.start(times(20, spared.sleep));

      const [memory, daemons] = await Promise.all([
        t.run(times(5, hold(6))),
        t.run(`${times(40, `(env -i setsid ${doomed.sleep} &)`)}; sleep 600`),
      ]);

      assert.deepEqual(memory, {
        passed: false,
        output: '\n[ended because it used more than 24MB of memory (agent.limits.memory)]',
      });
      assert.match(daemons.output, /more than 30 processes and threads at once \(agent.limits.processes\)/);
      assert.deepEqual([doomed.alive(), spared.alive()], [0, 20]);
    });
  }

  it('count files in /tmp and /dev/shm as memory, but not what is only reserved, or shared by forks', async function () {
    needsSandbox(this);
    await open({ memory: 64 * MB });
    const untilGo = 'until [ -e go ]; do sleep 0.1; done';
    const reserve = `const kept = [new WebAssembly.Memory({ initial: 1 }), new ArrayBuffer(2 ** 28)];
      child_process.execSync("touch reserved; ${untilGo}")`;
    const share = `x=$(head -c ${8 * MB} /dev/zero | tr '\\0' x); touch shared; ${times(12, `(${untilGo})`)}`;
    const within = [t.run(`node -e '${reserve}'`), t.run(share)];
    await eventually(() => fs.readdirSync(t.own).length === 2);

    const files = await t.run(`${write('/tmp/a', 40)}; ${write('/dev/shm/b', 40)}; sleep 600`);
    fs.writeFileSync(join(t.own, 'go'), '');

    assert.match(files.output, /agent.limits.memory/);
    assert.deepEqual(await Promise.all(within), Array(2).fill({ passed: true, output: '' }));
  });

  it("give an ordinary user's sandbox a ceiling on forks that is its own", async function () {
    needsSandbox(this);
    const user = process.getuid?.() === 0 ? 65_534 : undefined;
    if (!user && !forkCeilingProgram()) this.skip();
    await open({});
    if (user) for (const dir of [t.root, t.state, t.own]) fs.chownSync(dir, user, user);
    // The service's own threads are more than this ceiling already.
    const options = {
      ...t.options,
      dir: join(t.state, 'user'),
      limits: { memory: MB * 99, processes: 4, disk: MB },
    };
    const spec = {
      ...t.place,
      command: `(for i in $(seq 30); do sleep 600 & echo $i; done); exec sleep 600`,
    };
    const args = [
      '--import=tsx',
      join(import.meta.dirname, 'service.ts'),
      JSON.stringify({ options, spec, user }),
    ];

    const { stdout } = await promisify(execFile)(process.execPath, args);

    assert.match(stdout, /^1\n(\d\n)+.*fork.*\n[^]*agent.limits.processes\)]$/i);
  });

  it('end the writer that fills a shared directory, and let later work delete but not add', async () => {
    await open({ disk: 4 * MB });
    const idle = await t.start('sleep 600');
    const filled = await t.run(`for i in 1 2 3; do ${write('$i', 2)}; done; sleep 600`);
    assert.match(filled.output, /more than 4MB of disk \(agent.limits.disk\)/);
    assert.deepEqual(await t.run('echo notes > notes; rm 1 2 3'), { passed: true, output: '' });
    assert.equal(idle.output(), '');

    assert.equal((await t.run(write('quick', 6))).passed, false);
    assert.equal(idle.output(), '');
    await idle.kill();

    const next = await t.start('sleep 600');
    assert.equal((await t.run('echo notes > notes')).passed, true);
    assert.equal((await t.run(write('more', 10))).passed, false);
    assert.match((await next.result).output, /agent.limits.disk/);
    assert.equal((await t.run(write('clone', 10), { isHousekeeping: true })).passed, true);
  });
});
