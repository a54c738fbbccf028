import assert from 'node:assert/strict';
import { proposeCommands } from '../../../src/cli/proposals/recipes.ts';

const scripts = (all: object, more = {}) => JSON.stringify({ scripts: all, ...more });
const pip = 'python3 -m venv .venv && .venv/bin/pip install';

/** Files, then `prepare` and `check`. */
const cases: [Record<string, string>, string?, string?][] = [
  [{ 'README.md': '', 'docs/package.json': '{}' }],
  [{ 'go.mod': '', '.steward.yaml': 'workspace:\n  check: make all' }],
  [{ 'package.json': `\uFEFF${scripts({ test: 'mocha' })}`, 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [{ 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1' }) }, 'npm install'],
  [{ 'package.json': '{ broken' }, 'npm install'],
  [
    { 'package.json': scripts({ test: 'vitest', build: 'tsc' }), 'pnpm-lock.yaml': '' },
    'pnpm install --frozen-lockfile',
    'pnpm run build && pnpm test',
  ],
  [
    { 'package.json': scripts({}, { packageManager: 'yarn@4.1.0' }), 'yarn.lock': '' },
    'yarn install --immutable',
  ],
  [
    { 'pyproject.toml': '[project.optional-dependencies]\ndev = []\ntest = []', 'tests/test_a.py': '' },
    `${pip} -e '.[test]' pytest`,
    '.venv/bin/python -m pytest',
  ],
  [
    { 'requirements.txt': '', 'requirements-dev.txt': '' },
    `${pip} -r requirements.txt -r requirements-dev.txt`,
  ],
  [
    { 'pyproject.toml': '[dependency-groups]\ntest = ["pytest"]', 'uv.lock': '', 'a_test.py': '' },
    'uv sync --locked --group test',
    'uv run --no-sync pytest',
  ],
  [{ 'pyproject.toml': '[tool.black]', Makefile: 'test:= 1\ncheck: all\n' }, undefined, 'make check'],
  [
    { 'Cargo.toml': '[workspace]', 'Cargo.lock': '', 'go.mod': '', Makefile: 'test:' },
    'cargo fetch --locked && go mod download',
    'cargo test --workspace && go test ./...',
  ],
  [{ 'pom.xml': '', mvnw: '' }, './mvnw -B -ntp -DskipTests package', './mvnw -B -ntp verify'],
  [{ 'settings.gradle.kts': '' }, 'gradle --no-daemon testClasses', 'gradle --no-daemon check'],
  [{ 'configure.ac': '' }, 'autoreconf -i && ./configure', 'make check'],
];

describe('the commands that are proposed', () => {
  for (const [files, prepare, check] of cases) {
    it(`for ${Object.keys(files).join(', ')}`, async () => {
      const proposed = await proposeCommands({
        paths: Object.keys(files),
        read: async (path) => files[path] ?? '',
      });
      assert.deepEqual(proposed, prepare || check ? { prepare, check } : undefined);
    });
  }
});
