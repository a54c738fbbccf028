import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { UntimedWorker } from '../../src/service/untimed-worker.ts';
import { workflowBundle } from '../../src/service/workers.ts';
import * as workflows from '../../src/workflows/index.ts';

const fixtures = path.join(import.meta.dirname, 'fixtures');

function historiesOf(version: string) {
  return readdirSync(path.join(fixtures, version))
    .filter((name) => name.endsWith('.json'))
    .map((name) => ({
      workflowId: name,
      history: JSON.parse(readFileSync(path.join(fixtures, version, name), 'utf8')),
    }));
}

const startOf = ({ history }) => history.events[0].workflowExecutionStartedEventAttributes;

async function failuresIn(histories, options = {}) {
  const failures = [];
  const replays = UntimedWorker.runReplayHistories({ workflowBundle, ...options }, histories);
  for await (const { workflowId, error } of replays)
    if (error) failures.push(`${workflowId}: ${error.name}: ${error.message}`);
  return failures;
}

describe('recorded histories', () => {
  const versions = readdirSync(fixtures);
  before(() => {
    const logging = { filter: { core: 'ERROR', other: 'ERROR' } } as const;
    Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging } });
  });

  it('cover every workflow', () => {
    const recorded = versions.flatMap(historiesOf).map((each) => startOf(each).workflowType.name);
    assert.deepEqual(new Set(recorded), new Set(Object.keys(workflows)));
  });

  for (const version of versions) {
    it(`of ${version} replay on today's workflows`, async () => {
      assert.deepEqual(await failuresIn(historiesOf(version)), []);
    });
  }

  it("replay whatever time limit the SDK has for a workflow's code", async () => {
    assert.deepEqual(await failuresIn(historiesOf(versions[0]), { isolateExecutionTimeout: 1 }), []);
  });

  it('do not replay on a workflow that takes other steps', async () => {
    const sweep = historiesOf(versions[0]).find(({ workflowId }) => workflowId === 'sweep.json');
    startOf(sweep).workflowType.name = 'source';

    assert.match((await failuresIn([sweep])).join(), /DeterminismViolationError/);
  });
});
