import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codex } from '../../../src/runner/agent/profiles/codex.ts';
import steward from '../../../src/runner/agent/profiles/opencode-plugin.ts';

describe('a checkout with a CLAUDE.md', () => {
  let checkout: string;
  beforeEach(() => {
    checkout = mkdtempSync(join(tmpdir(), 'steward-instructions-'));
    writeFileSync(join(checkout, 'CLAUDE.md'), 'Use tabs.');
  });
  afterEach(() => rmSync(checkout, { recursive: true }));

  it('gives it to OpenCode within the one system message, and once if AGENTS.md is a link to it', async () => {
    const hooks = steward({ directory: '/session' }, { checkout, shell: { set: {}, unset: [] } });
    const prompt = async (system = ['Start']) => {
      await hooks['experimental.chat.system.transform']({}, { system });
      return system;
    };
    assert.deepEqual(await prompt(), [`Start\n\nInstructions from: ${checkout}/CLAUDE.md\nUse tabs.`]);
    symlinkSync('CLAUDE.md', join(checkout, 'AGENTS.md'));
    assert.deepEqual(await prompt(), [`Start\n\nInstructions from: ${checkout}/AGENTS.md\nUse tabs.`]);
  });

  it('gives it to Codex, unless there is an AGENTS.md', () => {
    const settings = { use: 'codex', env: { OPENAI_API_KEY: 'key' }, hosts: [] };
    const places = { cwd: checkout, home: '/home', tmp: '/tmp', state: '/state' };
    const given = () => readFileSync(codex.configure(settings, places).links['AGENTS.md'], 'utf8');
    assert.equal(given(), 'Use tabs.');
    writeFileSync(join(checkout, 'AGENTS.md'), 'Use spaces.');
    assert.equal(given(), 'Use spaces.');
  });
});
