// A plain directory stands for the cgroup, and the test writes what the kernel would.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findDelegatedCgroup } from '../../../../src/runner/sandbox/index.ts';
import { recordedHolding } from '../../../../src/runner/sandbox/limits/holding.ts';
import { eventually } from '../../../support/eventually.ts';
import { type Fixture, openFixture } from './fixture.ts';

describe('a delegated cgroup', () => {
  let mount: string, t: Fixture | undefined;
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });
  beforeEach(() => (mount = fs.mkdtempSync(join(tmpdir(), 'steward-cgroup-'))));
  afterEach(async () => {
    await t?.close();
    fs.rmSync(mount, { recursive: true });
  });

  const limits = { memory: 2 ** 30, processes: 100, disk: Infinity };
  const read = (...path: string[]) => fs.readFileSync(join(mount, ...path), 'utf8');

  it('is one of version 2 that has the controllers, and that was handed over', async () => {
    async function isFound(
      path: string,
      { uid = 1234, owner = uid, controllers = 'cpu memory pids', says = '' },
    ) {
      const dir = join(mount, path);
      fs.mkdirSync(dir, { recursive: true });
      fs.writeFileSync(join(dir, 'cgroup.controllers'), `${controllers}\n`);
      fs.chownSync(dir, owner, 0);
      const isDelegatedUnit = async (unit, manager) => says === `${manager} ${unit}`;
      return dir === (await findDelegatedCgroup({ mount, membership: `0::${path}\n`, uid, isDelegatedUnit }));
    }
    const [unit, own] = ['/system.slice/steward.service', '/user.slice/user@1234.service/app.slice/a.scope'];
    const uid = process.getuid?.();
    assert.equal(await findDelegatedCgroup({ mount, membership: '4:memory:/a\n0::/\n', uid }), undefined);
    if (uid !== 0) return;

    assert.equal(await isFound(unit, {}), true);
    assert.equal(await isFound(unit, { owner: 0 }), false);
    assert.equal(await isFound(unit, { controllers: 'pids' }), false);
    assert.equal(await isFound(unit, { uid: 0 }), false);
    assert.equal(await isFound(unit, { uid: 0, says: '--system steward.service' }), true);
    assert.equal(await isFound(own, {}), false);
    assert.equal(await isFound(own, { says: '--user a.scope' }), true);
  });

  it('has one beneath it for each tree, whose events name the limit', async () => {
    fs.writeFileSync(join(mount, 'cgroup.procs'), `${process.pid}\n`);
    fs.mkdirSync(join(mount, 'work-left-by-a-crash'));
    t = await openFixture('none', { limits, cgroup: mount });
    assert.deepEqual(fs.readdirSync(mount).sort(), ['cgroup.procs', 'cgroup.subtree_control', 'service']);
    assert.equal(read('service/cgroup.procs'), String(process.pid));
    assert.equal(read('cgroup.subtree_control'), '+memory +pids');
    assert.match(await recordedHolding(t.options.dir), /^Cgroups under/);

    async function start() {
      const before = fs.readdirSync(mount);
      const command = await t.start('echo $$; exec sleep 600');
      const group = fs.readdirSync(mount).find((name) => !before.includes(name));
      assert.equal(await eventually(() => command.output() || undefined), read(group, 'cgroup.procs'));
      return { ...command, group, events: (file, text) => fs.writeFileSync(join(mount, group, file), text) };
    }
    const [forker, hog, bystander] = [await start(), await start(), await start()];
    const settings = ['memory.max', 'memory.oom.group', 'pids.max'].map((file) => read(hog.group, file));
    assert.deepEqual(settings, ['1073741824', '1', '100']);

    bystander.events('memory.events', 'max 7\noom 0\noom_kill 1\n');
    hog.events('memory.events', 'max 7\noom 1\noom_kill 1\n');
    await hog.kill();
    forker.events('pids.events', 'max 1\n');

    assert.match((await hog.result).output, /1GB of memory/);
    assert.match((await forker.result).output, /100 processes/);
    await bystander.kill();
    assert.doesNotMatch((await bystander.result).output, /limits/);
  });

  it('gives way to watching where it cannot be divided, and says why', async () => {
    t = await openFixture('none', { limits, cgroup: mount });
    assert.equal((await t.run('true')).passed, true);
    assert.match(await recordedHolding(t.options.dir), /^All are watched.*could not be used: ENOENT/);
  });
});
