import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ripgrepWarning } from '../../src/service/doctor/machine.ts';

describe("the doctor's look for ripgrep", () => {
  let PATH: string;
  beforeEach(() => (PATH = mkdtempSync(path.join(tmpdir(), 'steward-path-'))));
  afterEach(() => rmSync(PATH, { recursive: true }));

  const warning = (agent: string, router: string) =>
    ripgrepWarning({ agent: { use: agent, sandbox: 'none' }, router: { use: router } }, { PATH });

  it('warns only where a role uses OpenCode', () => {
    assert.match(warning('opencode', 'codex'), /Install ripgrep/);
    assert.match(warning('codex', 'opencode'), /Install ripgrep/);
    assert.equal(warning('codex', 'codex'), undefined);
  });

  it('is content once it is on PATH', () => {
    writeFileSync(path.join(PATH, 'rg'), '', { mode: 0o755 });
    assert.equal(warning('opencode', 'opencode'), undefined);
  });
});
