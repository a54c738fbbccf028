import assert from 'node:assert/strict';
import { ESLint } from 'eslint';

describe('the import directions', () => {
  // The project's own configuration, less the rules that need these made-up files on disk.
  const eslint = new ESLint();

  async function refusals(file, code) {
    const [{ messages }] = await eslint.lintText(code, { filePath: `src/${file}` });
    assert.ok(!messages.some((message) => message.fatal), messages[0]?.message);
    return messages.filter((message) => message.ruleId === 'steward/import-directions').length;
  }

  for (const [file, code] of [
    ['domain/a.ts', `import 'node:fs'`],
    ['domain/a.ts', `import type { A } from '../policy/policy.ts'`],
    ['policy/a.ts', `import 'zod'`],
    ['intake/a.ts', `export * from '../ledger/a.ts'`],
    ['runner/agent/a.ts', `import { a } from '../../ledger/a.ts'`],
    ['prompts/a.ts', `import type { A } from '../service/a.ts'`],
    ['workflows/a.ts', `import { a } from '../activities/a.ts'`],
    ['workflows/a.ts', `import '@temporalio/client'`],
    ['app/triage/a.ts', `import '../../platforms/github/a.ts'`],
    ['cli/a.ts', `await import('../platforms/github/a.ts')`],
    ['app/a.ts', `import 'kysely'`],
    ['app/a.ts', `import '@temporalio/activity'`],
    ['git/a.ts', `import type { A } from '../runner/a.ts'`],
    ['service/a.ts', `import '../cli/a.ts'`],
    ['service/a.ts', `import '../../test/support/a.ts'`],
  ]) {
    it(`refuse ${code} in ${file}`, async () => assert.equal(await refusals(file, code), 1));
  }

  for (const [file, code] of [
    ['policy/a.ts', `import 'ignore'; import '../domain/a.ts'`],
    ['runner/agent/a.ts', `import type { A } from '../../ledger/a.ts'; import './a.ts'`],
    ['workflows/a.ts', `import '@temporalio/workflow'; import type { A } from '../activities/a.ts'`],
    ['service/a.ts', `import '../platforms/github/a.ts'`],
  ]) {
    it(`allow ${code} in ${file}`, async () => assert.equal(await refusals(file, code), 0));
  }
});
