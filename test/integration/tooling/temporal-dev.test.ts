import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';

const script = path.join(import.meta.dirname, '../../../temporal-dev.sh');

// Temporal's download site, conda and the CLI itself are stand-ins here. The real CLI runs in service/temporal.
describe('temporal-dev.sh', () => {
  let home, site, archive, requests, cached, pinned;

  function program(name, body) {
    const file = path.join(home, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
    return file;
  }

  function run(args, env = {}) {
    const TEMPORAL_DOWNLOAD_URL = `http://127.0.0.1:${site.address().port}`;
    return promisify(execFile)(pinned, args, {
      env: { HOME: home, PATH: `${home}/bin`, TEMPORAL_DOWNLOAD_URL, ...env },
    });
  }
  const found = async (env = {}) => (await run(['--print-cli'], env)).stdout.trim();

  beforeEach(async () => {
    home = mkdtempSync(path.join(tmpdir(), 'steward dev-'));
    cached = path.join(home, '.cache/repo-steward/temporal-1.7.0/bin/temporal');
    mkdirSync(path.join(home, 'bin'));
    const tools =
      'for tool in bash cp curl date env gzip mkdir mktemp mv rm sed sha256sum tar tr uname; do command -v $tool; done';
    for (const tool of execFileSync('sh', ['-c', tools], { encoding: 'utf8' }).trim().split('\n')) {
      symlinkSync(tool, path.join(home, 'bin', path.basename(tool)));
    }
    program('release/temporal', 'env >>"$HOME/seen"; echo "$$ $*"');
    archive = execFileSync('tar', ['-czf', '-', '-C', path.join(home, 'release'), 'temporal']);
    // The script, as it would be if this archive were the release.
    const checksum = createHash('sha256').update(archive).digest('hex');
    pinned = path.join(home, 'temporal-dev.sh');
    writeFileSync(pinned, readFileSync(script, 'utf8').replace(/\b[\da-f]{64}\b/g, checksum), {
      mode: 0o755,
    });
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

  it('prefers TEMPORAL_CLI to the pinned version, and that to PATH', async () => {
    program('bin/temporal', '');
    assert.equal(await found(), cached);
    requests = [];
    assert.equal(await found(), cached);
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

  it('takes the one on PATH where it cannot install, and tries again only on another day', async () => {
    const onPath = program('bin/temporal', '');
    const whole = archive;
    archive = 'Blocked by the firewall';
    const { stdout, stderr } = await run(['--print-cli']);
    assert.equal(stdout, `${onPath}\n`);
    assert.match(stderr, /^Using Temporal CLI .*could not be installed/m);

    archive = whole;
    assert.deepEqual([await found(), requests.length], [onPath, 1]);
    program('.cache/repo-steward/not-installed', '2001-01-01');
    assert.equal(await found(), cached);
  });

  it('runs nothing of an archive that is not the release', async () => {
    pinned = script;
    await assert.rejects(found(), { stderr: /is not Temporal CLI 1.7.0 .* its SHA-256 is [\da-f]{64}/ });
    assert.ok(!readdirSync(home).includes('seen'));
  });

  it('shows no secret to the installer, the trial run or the server', async () => {
    program('bin/conda', 'env >>"$HOME/seen"; exit 1');
    await run([], { GITHUB_TOKEN: 'secret', DEEPSEEK_API_KEY: 'secret', ANY: 'secret', no_proxy: 'here' });
    const seen = readFileSync(path.join(home, 'seen'), 'utf8');
    assert.deepEqual([seen.match(/^HOME=/gm)?.length, seen.match(/^no_proxy=/gm)?.length], [3, 1]);
    assert.doesNotMatch(seen, /secret/);
  });

  it('keeps nothing of a download that was cut short', async () => {
    archive = archive.subarray(0, 60);
    await assert.rejects(found(), { stderr: /Could not install Temporal CLI 1.7.0.*TEMPORAL_CLI/ });
    assert.deepEqual(readdirSync(path.join(home, '.cache/repo-steward')), []);
  });
});
