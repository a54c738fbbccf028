import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { registryAccess } from '../../../../src/runner/sandbox/index.ts';

async function accessWith(variables: Record<string, string>) {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  try {
    return await registryAccess();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, before);
  }
}

describe("the operator's registries", () => {
  it('come from npm, without the login', async () => {
    const { registries, env } = await accessWith({
      npm_config_registry: 'http://me:hunter2@npm.example:4873/all/',
    });
    assert.ok(registries.includes('http://npm.example:4873/all/'));
    assert.equal(env.npm_config_registry, 'http://npm.example:4873/all/');
  });

  it('come from pip, with local directories readable', async function () {
    if (spawnSync('python3', ['-c', 'import pip']).status !== 0) this.skip();
    const { registries, env, readable } = await accessWith({
      PIP_INDEX_URL: 'https://me:hunter2@pip.example/simple?key=hunter2',
      PIP_EXTRA_INDEX_URL: 'file:///srv/wheels https://more.example/simple',
    });
    assert.ok(['pip', 'more'].every((name) => registries.includes(`https://${name}.example/simple`)));
    assert.equal(env.PIP_INDEX_URL, 'https://pip.example/simple');
    assert.ok(readable.includes('/srv/wheels'));
  });

  it('are none where neither program is installed', async () => {
    assert.deepEqual(await accessWith({ PATH: '/nonexistent' }), { registries: [], env: {}, readable: [] });
  });
});
