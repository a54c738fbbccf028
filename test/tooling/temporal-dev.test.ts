import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

const script = path.join(import.meta.dirname, '../../temporal-dev.sh');

// Temporal's download site, conda and the CLI itself are stand-ins here. The real CLI runs in service/temporal.
describe('temporal-dev.sh', () => {
  let home, site, archive, requests, cached;

  function program(name, body) {
    const file = path.join(home, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    return file;
  }

  function run(args, env = {}) {
    const TEMPORAL_DOWNLOAD_URL = `http://127.0.0.1:${site.address().port}`;
    return promisify(execFile)(script, args, {
      env: { HOME: home, PATH: `${home}/bin`, TEMPORAL_DOWNLOAD_URL, ...env },
    });
  }
  const found = async (env = {}) => (await run(['--print-cli'], env)).stdout.trim();

  beforeEach(async () => {
    home = mkdtempSync(path.join(tmpdir(), 'steward dev-'));
    cached = path.join(home, '.cache/repo-steward/temporal-1.7.0/bin/temporal');
    mkdirSync(path.join(home, 'bin'));
    const tools =
      'for tool in bash cp curl gzip mkdir mktemp mv rm sed tar tr uname; do command -v $tool; done';
    for (const tool of execFileSync('sh', ['-c', tools], { encoding: 'utf8' }).trim().split('\n')) {
      symlinkSync(tool, path.join(home, 'bin', path.basename(tool)));
    }
    program('release/temporal', 'echo "$$ $*"');
    archive = execFileSync('tar', ['-czf', '-', '-C', path.join(home, 'release'), 'temporal']);
    requests = [];
    site = createServer((request, response) => {
      requests.push(request.url);
      response.end(archive);
    });
    await once(site.listen(0, '127.0.0.1'), 'listening');
  });
  afterEach(() => {
    site.close();
    rmSync(home, { recursive: true });
  });

  it('prefers TEMPORAL_CLI to PATH, and PATH to its cached copy', async () => {
    program(path.relative(home, cached), '');
    assert.equal(await found(), cached);
    const onPath = program('bin/temporal', '');
    assert.equal(await found(), onPath);
    const TEMPORAL_CLI = program('mine', '');
    assert.equal(await found({ TEMPORAL_CLI }), TEMPORAL_CLI);
    await assert.rejects(found({ TEMPORAL_CLI: `${home}/none` }), { stderr: /not a program/ });
    assert.deepEqual(requests, []);
  });

  it('becomes the server, with further arguments after its own', async () => {
    const running = run(['--ip', '::1'], { TEMPORAL_CLI: `${home}/release/temporal` });
    const expected = `^${running.child.pid} server start-dev --ip 127.0.0.1 .* --ip ::1\n$`;
    assert.match((await running).stdout, new RegExp(expected));
  });

  it('installs the pinned version with conda when micromamba stops half-way', async () => {
    program('bin/micromamba', 'mkdir -p "$5/bin"; echo half > "$5/bin/temporal"; exit 1');
    program('bin/conda', 'echo "$*"; mkdir -p "$5/bin"; cp "$HOME/release/temporal" "$5/bin"');
    const { stdout, stderr } = await run(['--print-cli']);
    assert.equal(stdout, `${cached}\n`);
    assert.match(stderr, /with micromamba.*with conda.*conda-forge temporalio-cli=1.7.0/s);
    assert.deepEqual(requests, []);
  });

  it('downloads it otherwise, also from several starts at once, and then keeps it', async () => {
    assert.deepEqual(await Promise.all([found(), found(), found()]), [cached, cached, cached]);
    assert.match(requests[0], /^\/cli\/archive\/v1\.7\.0\?platform=(linux|darwin)&arch=(amd64|arm64)$/);
    requests = [];
    assert.match((await run([])).stdout, /server start-dev/);
    assert.deepEqual(requests, []);
  });

  it('keeps nothing of a download that was cut short', async () => {
    archive = archive.subarray(0, 60);
    await assert.rejects(found(), { stderr: /Could not install Temporal CLI 1.7.0.*TEMPORAL_CLI/ });
    assert.deepEqual(readdirSync(path.join(home, '.cache/repo-steward')), []);
  });
});
