// For the build: runs some commands on an empty ledger, and saves what V8 has compiled for them.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';

const { loadShortCommands } = createRequire(import.meta.url)('../dist/cli/short-commands.js');
const { run, saveCompiled } = loadShortCommands();

const folder = mkdtempSync(path.join(tmpdir(), 'steward-build-'));
const file = path.join(folder, 'steward.yaml');
const settings = `# A comment.
github:
  repository: "acme/docs"
  pollInterval: 10s
agent: { model: deepseek/deepseek-flash }
workspace:
  check: npm test
policy:
  allow:
    - owner
`;
try {
  writeFileSync(file, settings);
  for (const command of [
    '--help',
    'status',
    'show T-1',
    'logs T-1',
    'triggers',
    'decisions',
    'audit',
    'stats',
  ])
    await run([...command.split(' '), '--config', file]);
  saveCompiled();
} finally {
  rmSync(folder, { recursive: true });
}
