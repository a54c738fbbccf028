import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { processesOf } from '../support/processes.ts';
import { Stage } from '../support/stage.ts';

describe('steward start', function () {
  this.timeout(300_000);
  let stage: Stage;
  beforeEach(() => (stage = new Stage()));
  afterEach(() => stage.close());

  /** The exit status and the one line of a start that fails, and leaves nothing running. */
  async function refusal() {
    const { code, stdout, stderr } = await stage.steward.cli('start');
    assert.equal(stdout, '');
    assert.match(stderr, /^.+\n$/);
    assert.deepEqual(
      processesOf(stage.steward).filter(({ command }) => command.includes(stage.steward.dir)),
      [],
    );
    return `${code} ${stderr}`;
  }

  for (const section of ['temporal', 'panel']) {
    it(`names ${section}.port when that port is busy`, async () => {
      await stage.setUp({ embedded: true, thrifty: true });
      const { port } = stage.steward.settings[section];
      const squatter = createServer().listen(port, '127.0.0.1');
      await once(squatter, 'listening');
      try {
        assert.match(await refusal(), new RegExp(`^1 .*${port}.* is in use.*${section}\\.port`));
      } finally {
        squatter.close();
      }
    });
  }

  it("leaves another team's workflows alone, and does not start if one has an id that it needs", async () => {
    // An empty repository is no reason to refuse.
    await stage.setUp({ empty: true });
    const { workflow } = await stage.temporal();
    const theirs = [
      await workflow.start('sweep', { taskQueue: 'billing', workflowId: 'sweep' }),
      await workflow.start('source', { taskQueue: 'billing', workflowId: 'source/github' }),
    ];

    assert.match(await refusal(), /has a workflow source\/github, on the task queue billing/);

    for (const handle of theirs) assert.equal((await handle.describe()).status.name, 'RUNNING');
  });
});
