import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openSandbox } from '../../../../src/runner/sandbox/index.ts';
import { needsSandbox } from '../../../support/sandbox.ts';
import { type Fixture, openFixture } from './fixture.ts';

const NOBODY = 65_534;

describe('the bubblewrap sandbox', () => {
  let t: Fixture;
  before(function () {
    needsSandbox(this);
  });
  beforeEach(async () => {
    t = await openFixture('bubblewrap');
    fs.mkdirSync(join(t.state, 'T-2'));
    for (const file of [join(t.state, 'ledger'), join(t.state, 'T-2/work'), join(t.root, '.env')]) {
      fs.writeFileSync(file, 'private\n');
    }
    fs.writeFileSync(join(t.root, 'notes'), 'public\n');
  });
  afterEach(() => t.close());

  const readAll = (dir: string) => `find ${dir}/ ! -type d -exec cat {} + 2>/dev/null`;
  async function runService(node: string, setup: object, env = {}) {
    const args = ['--import=tsx', join(import.meta.dirname, 'service.ts'), JSON.stringify(setup)];
    return (await promisify(execFile)(node, args, { env: { PATH: process.env.PATH, ...env } })).stdout;
  }

  it('shows nothing that was not listed', async () => {
    assert.equal((await t.run(readAll(t.root))).output, '');
  });

  it('hides the state directory and .env under a mount, by any name', async () => {
    assert.equal((await t.run(readAll(t.root), { readable: [t.root] })).output, 'public\n');

    const elsewhere = await openFixture('bubblewrap');
    fs.symlinkSync(t.root, join(elsewhere.root, 'alias'));
    const { output } = await t
      .run(readAll(join(elsewhere.root, 'alias')), { readable: [join(elsewhere.root, 'alias')] })
      .finally(() => elsewhere.close());
    assert.equal(output, 'public\n');
  });

  it('shows a hidden file as empty, since some tools stop at one that they cannot read', async () => {
    const result = await t.run(`cat ${t.root}/.env`, { readable: [t.root] });
    assert.deepEqual(result, { passed: true, output: '' });
  });

  it('lets a process write only in its own directory', async () => {
    const kept = join(t.own, 'kept');
    fs.mkdirSync(kept);
    const script = `for d in ${t.own} ${kept} ${t.state} ${t.root}; do touch $d/new 2>/dev/null && echo $d; done`;
    assert.equal((await t.run(script, { readable: [t.root, kept] })).output, `${t.own}\n`);
    assert.equal(fs.existsSync(join(t.own, 'new')), true);
  });

  it('mounts no link that was planted in a writable directory', async () => {
    const planted = join(t.own, 'login');
    fs.symlinkSync(join(t.state, 'ledger'), planted);
    await assert.rejects(t.run('cat login', { readable: [planted] }), /replaced by a link/);
  });

  it("gives no privilege and no sight of the host's processes", async () => {
    const { output } = await t.run(
      `id -un; grep CapEff /proc/self/status; ls /proc | grep -x ${process.pid}`,
    );
    assert.equal(output, 'steward\nCapEff:\t0000000000000000\n');
  });

  it('works for an ordinary user, whose read-only directories are removed too', async () => {
    const { port } = await t.serve('reached');
    const user = process.getuid?.() === 0 ? NOBODY : undefined;
    if (user) for (const dir of [t.root, t.state, t.own]) fs.chownSync(dir, user, user);
    const command = `git init -q && chmod -R a-w .git && curl -s 127.0.0.1:${port}; ${readAll(t.state + '/T-2')}`;
    const options = { ...t.options, dir: join(t.state, 'of-the-user') };
    const spec = { ...t.place, command, reaches: [port] };
    assert.equal(await runService(process.execPath, { options, spec, user }), 'reached');
    assert.equal(fs.existsSync(t.own), false);
  });

  it('offers a Node that is installed under a home, and nothing else of that home', async () => {
    const prefix = join(t.root, 'versions/node');
    for (const part of ['bin', 'etc']) fs.mkdirSync(join(prefix, part), { recursive: true });
    fs.copyFileSync(process.execPath, join(prefix, 'bin/node'));
    fs.writeFileSync(join(prefix, 'etc/npmrc'), 'private\n');
    const options = { ...t.options, dir: join(t.state, 'other') };
    const spec = {
      ...t.place,
      command: `node -p process.execPath; ls ${t.root}/notes ${prefix}/etc 2>/dev/null`,
    };
    const output = await runService(join(prefix, 'bin/node'), { options, spec }, { HOME: t.root });
    assert.equal(output, `${prefix}/bin/node\n`);
  });

  it('says why it cannot start, and what the choices are', async () => {
    const open = (mounts: string[] = []) =>
      openSandbox({ ...t.options, dir: join(t.state, 'other'), mounts });
    await assert.rejects(open([join(t.root, 'missing')]), { name: 'SetupError', message: /agent.mounts/ });
    const { PATH } = process.env;
    process.env.PATH = t.root;
    try {
      await assert.rejects(open(), { name: 'SetupError', message: /Install the bubblewrap.*sandbox: none/ });
      fs.writeFileSync(join(t.root, 'bwrap'), '#!/bin/sh\necho no namespaces >&2; exit 1', { mode: 0o755 });
      await assert.rejects(open(), { name: 'SetupError', message: /no namespaces.*sandbox: none/s });
    } finally {
      process.env.PATH = PATH;
    }
  });
});
