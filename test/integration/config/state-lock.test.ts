import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { isRunning, lockStateDir } from '../../../src/config/state-lock.ts';

describe('the lock on the state directory', () => {
  let directory, stateDir, other;
  beforeEach(() => {
    directory = mkdtempSync(path.join(tmpdir(), 'steward-lock-'));
    stateDir = path.join(directory, 'state');
  });
  afterEach(async () => {
    await killOther();
    rmSync(directory, { recursive: true });
  });

  async function inOtherProcess(first, then) {
    const module = new URL('../../../src/config/state-lock.ts', import.meta.url);
    const code = `import * as lock from '${module}'; const dir = process.argv[1]; ${first}; console.log(); ${then}`;
    other = spawn(process.execPath, ['--import=tsx', '--input-type=module', '--eval', code, stateDir]);
    await once(other.stdout, 'data');
  }
  async function killOther() {
    if (other?.kill('SIGKILL')) await once(other, 'exit');
  }

  it('makes the directory private and hides it from git', () => {
    assert.equal(isRunning(stateDir), false);
    assert.equal(existsSync(stateDir), false);
    const lock = lockStateDir(stateDir);
    assert.equal(isRunning(stateDir), true);
    lock.release();
    assert.equal(isRunning(stateDir), false);
    assert.equal(statSync(stateDir).mode & 0o777, 0o700);
    assert.equal(readFileSync(path.join(stateDir, '.gitignore'), 'utf8'), '*\n');
  });

  it('makes a directory private that was made by hand, and the ledger that was copied into it', () => {
    const ledger = path.join(stateDir, 'ledger.db');
    mkdirSync(stateDir);
    writeFileSync(ledger, '');
    chmodSync(stateDir, 0o775);
    chmodSync(ledger, 0o664);
    lockStateDir(stateDir).release();
    assert.deepEqual([statSync(stateDir).mode & 0o777, statSync(ledger).mode & 0o777], [0o700, 0o600]);
  });

  it('refuses a second start until the first is killed', async () => {
    await inOtherProcess('lock.lockStateDir(dir); lock.isRunning(dir)', 'process.stdin.resume()');
    assert.equal(isRunning(stateDir), true);
    assert.throws(() => lockStateDir(stateDir), { about: 'machine', message: /already running/ });
    await killOther();
    assert.equal(isRunning(stateDir), false);
    lockStateDir(stateDir).release();
  });

  it('is granted while another process looks at it without pause', async () => {
    await inOtherProcess('lock.lockStateDir(dir).release()', 'for (;;) lock.isRunning(dir)');
    for (let start = 0; start < 200; start++) assert.doesNotThrow(() => lockStateDir(stateDir).release());
  });

  it('names the fix for a directory that cannot be written', () => {
    writeFileSync(stateDir, '');
    assert.throws(() => lockStateDir(stateDir), {
      about: 'machine',
      message: /Cannot write .* another stateDir/,
    });
  });
});
