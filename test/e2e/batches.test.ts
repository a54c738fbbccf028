import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { batchDetail } from '../../src/app/queries/batches.ts';
import { eventually } from '../support/eventually.ts';
import { staged } from '../support/stage.ts';

describe('a batch on the built service', () => {
  const libs = ['a', 'b', 'c'].map((letter) => `acme/lib-${letter}`);
  const stage = staged({ repositories: libs, settings: { maxWorkers: 1 } });
  const ask = ['ask', '--repository', 'acme/lib-*', 'Add a licence'];

  /** Runs the command in a terminal of its own, and types the answer. */
  function answering(answer: string) {
    const { program, dir, env } = stage.steward;
    const line = [process.execPath, program, ...ask].map((word) => `'${word}'`).join(' ');
    return spawnSync('script', ['-qec', line, '/dev/null'], {
      cwd: dir,
      env,
      input: `${answer}\n`,
      encoding: 'utf8',
    }).stdout;
  }

  it('starts only on a yes, and gives each repository one ticket and one pull request through kill -9', async () => {
    const { github, steward, agent } = stage;
    const unasked = await steward.cli(...ask);
    assert.deepEqual([unasked.code, libs.every((name) => unasked.stdout.includes(name))], [2, true]);
    assert.match(unasked.stderr, /Nothing was started.*--yes/);
    assert.match(answering(''), /3 repositories, for at most \$100\.00[^]*Start it\?[^]*Nothing was started/);

    agent.onTurn(async (turn) => {
      await turn.sh('echo MIT > LICENSE && git add -A && git commit -qm "Add a licence"');
      await turn.call('report', { state: 'ready', summary: 'Added.' });
    });
    // The forge has stored the first pull request, and Steward never hears so. The third repository has not begun.
    let killed;
    github.faults.afterStore(
      { method: 'POST', path: /\/pulls$/ },
      () => (killed ??= steward.stop('SIGKILL')),
    );
    assert.match(answering('yes'), /Started B-1\./);
    await eventually(() => killed !== undefined, { what: 'a pull request', timeout: 120_000 });
    await killed;
    const counts = async () => (await batchDetail(await steward.db(), 'B-1')).counts;
    assert.equal((await counts()).waiting, 1);
    await steward.start();

    await eventually(async () => (await counts()).review === 3, {
      what: 'three pull requests',
      timeout: 200_000,
    });
    const pulls = await Promise.all(libs.map((name) => github.in(name).expectPullRequest()));
    assert.deepEqual(
      libs.map((name) => github.in(name).pulls().length),
      [1, 1, 1],
    );
    const [shown, status] = await Promise.all([steward.run('show', 'B-1'), steward.run('status')]);
    assert.deepEqual((await steward.status()).tickets.map(({ repository }) => repository).sort(), libs);
    for (const [index, name] of libs.entries())
      assert.match(shown, new RegExp(`^${name} +in review +T-\\d +${pulls[index].url}$`, 'm'));
    assert.match(status, /Needs a person\n +B-1 +finished +acme\/lib-\* +Add a licence\n +3 in review\./);
    assert.doesNotMatch(status, /T-\d/);

    assert.match(await steward.run('stop', 'B-1'), /^Stopped B-1/);
    assert.deepEqual(await counts(), { stopped: 3 });
  });
});
