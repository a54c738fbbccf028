import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { costCapWarning } from '../../src/service/doctor/cost-caps.ts';
import { ripgrepWarning } from '../../src/service/doctor/machine.ts';

describe("the doctor's look at the cost caps", () => {
  const priced = { use: 'opencode', model: 'deepseek/deepseek-flash' };
  const local = { use: 'opencode', model: 'local/any', baseUrl: 'http://127.0.0.1:11434/v1' };
  const warning = (budgets, agent, router) => costCapWarning({ budgets, agent, router });

  it('warns only of a role that a cap covers and that reports no cost', () => {
    assert.match(warning({ ticketCost: 1 }, { use: 'codex' }, local), /from the agent, so/);
    assert.match(warning({ dailyCost: 1 }, priced, local), /from the router, so/);
    assert.equal(warning({ ticketCost: 1 }, priced, local), undefined);
    assert.equal(warning({}, local, local), undefined);
  });
});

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
