import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { openSandbox } from '../../../../src/runner/sandbox/index.ts';
import { killProcess } from '../../../../src/platforms/signal-process.ts';
import { eventually } from '../../../support/eventually.ts';
import { needsSandbox } from '../../../support/sandbox.ts';
import { type Fixture, openFixture, sleeper } from './fixture.ts';

for (const kind of ['none', 'bubblewrap'] as const) {
  describe(`processes (sandbox: ${kind})`, () => {
    let t: Fixture;
    before(function () {
      if (kind === 'bubblewrap') needsSandbox(this);
      else if (process.platform !== 'linux') this.skip();
    });
    beforeEach(async () => (t = await openFixture(kind)));
    afterEach(() => t.close());

    it('see only the variables that they are given', async () => {
      const { output } = await t.run('env', { env: { GIVEN: 'yes' } });
      const names = output.match(/^\w+/gm)?.filter((name) => !['PWD', 'SHLVL', '_'].includes(name));
      assert.deepEqual(names?.sort(), ['GIVEN', 'LANG', 'PATH']);
    });

    it('take a large input, and keep their output for a late reader', async () => {
      const counting = await t.sandbox.spawn({
        ...t.place,
        argv: ['sh', '-c', 'wc -c; exit 3'],
        reaches: [],
      });
      counting.stdin.end('x'.repeat(200_000));
      assert.equal(await counting.exited, 3);
      assert.equal(await text(counting.stdout), '200000\n');
    });

    it('name a program that is missing', async () => {
      const said = await t.sandbox
        .spawn({ ...t.place, argv: ['no-such-agent'] })
        .then((p) => text(p.stderr), String);
      assert.match(said, /no-such-agent/);
    });

    it('all die on a kill, daemons and those with an emptied environment too, and no others', async () => {
      const [doomed, spared] = [sleeper(), sleeper()];
      const { sleep } = doomed;
      const tree = await t.start(
        `(setsid ${sleep} &); (env -i ${sleep} &); (cd /; env -i setsid ${sleep} &); env -i setsid ${sleep} & ${sleep}`,
      );
      await t.start(spared.sleep);
      await eventually(() => doomed.alive() === 5 && spared.alive() === 1);
      await tree.kill();
      assert.deepEqual([doomed.alive(), spared.alive()], [0, 1]);
      await t.sandbox.close();
      assert.equal(spared.alive(), 0);
      await assert.rejects(t.start('true'), /closed/);
    });

    it('leave no daemon when they end by themselves', async () => {
      const { sleep, alive } = sleeper();
      const parent = await t.sandbox.spawn({ ...t.place, argv: ['sh', '-c', `(setsid ${sleep} &); cat`] });
      await eventually(() => alive() === 1);
      parent.stdin.end();
      assert.equal(await parent.exited, 0);
      assert.equal(alive(), 0);
    });

    it("are dead before a killed service's successor starts, while another service's live on", async () => {
      const [old, other] = [sleeper(), sleeper()];
      await t.start(other.sleep);
      const options = { ...t.options, dir: join(t.state, 'crashing') };
      const spec = { ...t.place, command: `(setsid ${old.sleep} &); ${old.sleep}` };
      const script = join(import.meta.dirname, 'service.ts');
      const service = spawn(process.execPath, ['--import=tsx', script, JSON.stringify({ options, spec })]);
      await eventually(() => old.alive() === 2).finally(() => service.kill('SIGKILL'));
      await once(service, 'exit');
      if (kind === 'bubblewrap') await eventually(() => old.alive() === 0);
      else assert.equal(old.alive(), 2);

      await (await openSandbox(options)).close();

      assert.deepEqual([old.alive(), other.alive()], [0, 1]);
    });

    it('keep only the end of a long output', async () => {
      const { passed, output } = await t.run('yes whole-word | head -n 500000; echo the end >&2');
      assert.equal(passed, true);
      assert.match(output, /^\[earlier output left out\]\n(whole-word\n){1400,1460}the end\n$/);
    });

    it('do not go on to their next command when a kill reaches another of them first', async () => {
      const { sleep, alive } = sleeper();
      const crowd = `for i in $(seq 60); do ${sleep} & done`;
      const waiting = `(exec <pipe; ${sleep} & read line; : >went-on)`;
      const tree = await t.start(`mkfifo pipe; ${sleep} 3<>pipe & ${crowd}; ${waiting}`);
      await eventually(() => alive() === 62);
      await tree.kill();
      assert.equal((await t.run('ls pipe went-on 2>/dev/null')).output, 'pipe\n');
    });

    it('are killed when they run out of time', async () => {
      const result = await t.run('sleep 600', { timeout: 50 });
      assert.deepEqual(result, { passed: false, output: '\n[ran out of time after 0.05 s]' });
    });
  });
}

describe('processes with the variable by which release 0.1.0 marked its own', () => {
  let t: Fixture, options, mark, started;
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });
  beforeEach(async () => {
    t = await openFixture('none');
    options = { ...t.options, dir: join(t.state, 'old'), workplaces: [t.own] };
    mkdirSync(options.dir);
    mark = `${createHash('sha256').update(realpathSync(options.dir)).digest('hex')}/a-tree`;
    started = [];
  });
  afterEach(async () => {
    for (const pid of started) killProcess(-pid);
    await t.close();
  });
  function inSession(command: string, cwd: string, env = {}) {
    const variables = { PATH: process.env.PATH, ...env };
    started.push(spawn('sh', ['-c', command], { cwd, env: variables, detached: true, stdio: 'ignore' }).pid);
  }

  it('are killed where that release left them, without the sessions of others that they are in', async () => {
    const [old, bystander] = [sleeper(), sleeper()];
    inSession(`(env -i ${old.sleep} &); ${old.sleep}`, t.own, { STEWARD_TREE: mark });
    inSession(`STEWARD_TREE=${mark} ${old.sleep} & ${bystander.sleep}`, t.own);
    await eventually(() => old.alive() === 3 && bystander.alive() === 1);

    await (await openSandbox(options)).close();

    assert.deepEqual([old.alive(), bystander.alive()], [0, 1]);
  });

  it("are not looked at outside Steward's directories, nor after the first start", async () => {
    const { sleep, alive } = sleeper();
    inSession(sleep, t.root, { STEWARD_TREE: mark });
    await eventually(() => alive() === 1);
    await (await openSandbox(options)).close();
    inSession(sleep, t.own, { STEWARD_TREE: mark });
    await eventually(() => alive() === 2);

    await (await openSandbox(options)).close();

    assert.equal(alive(), 2);
  });
});
