import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { connectTemporal } from '../../../src/service/temporal/index.ts';
import { killServersOn } from '../../../src/service/temporal/leftover.ts';
import { ensureSearchAttributes, searchAttributes } from '../../../src/service/temporal/search-attributes.ts';
import { freePort } from '../../support/ports.ts';
import { sharedTemporal, temporalProgram } from '../../support/temporal.ts';

describe('connecting to Temporal', () => {
  let cli, options, database, opened;

  before(async function () {
    this.timeout(600_000);
    cli = await temporalProgram();
  });
  beforeEach(async () => {
    const stateDir = await realpath(await mkdtemp(path.join(tmpdir(), 'steward temporal-')));
    const env = { PATH: process.env.PATH, HOME: stateDir, TEMPORAL_CLI: cli };
    options = { stateDir, port: await freePort(), uiPort: await freePort(), env, log() {}, onRestart() {} };
    database = path.join(stateDir, 'temporal.db');
    opened = [];
  });
  afterEach(async () => {
    await Promise.all(opened.map((temporal) => temporal.close()));
    const leftRunning = await killServersOn(database);
    await rm(options.stateDir, { recursive: true });
    assert.equal(leftRunning, false);
  });

  async function connect(env = {}, more = {}) {
    const temporal = await connectTemporal({ ...options, ...more, env: { ...options.env, ...env } });
    opened.push(temporal);
    return temporal;
  }
  const startWorkflow = ({ client }) =>
    client.workflow.start('any', {
      workflowId: 'kept',
      taskQueue: 'none',
      searchAttributes: Object.fromEntries(searchAttributes.map((name) => [name, ['value']])),
    });
  async function retentionDays({ client, namespace }) {
    const { config } = await client.workflowService.describeNamespace({ namespace });
    return Number(config.workflowExecutionRetentionTtl.seconds) / 86_400;
  }

  describe('the embedded server', () => {
    it('has its UI, retention and attributes, and keeps its workflows when it is killed', async () => {
      let onRestart;
      const restarted = new Promise((resolve) => (onRestart = resolve));
      const temporal = await connect({}, { onRestart });
      assert.equal((await fetch(temporal.uiUrl)).status, 200);
      assert.equal(await retentionDays(temporal), 90);
      const workflow = await startWorkflow(temporal);

      assert.equal(await killServersOn(database), true);
      await restarted;
      assert.deepEqual((await workflow.describe()).searchAttributes.StewardStage, ['value']);
    });

    it('is set up again when its file is gone', async () => {
      let onRestart;
      const restarted = new Promise((resolve) => (onRestart = resolve));
      const temporal = await connect({}, { onRestart });
      await startWorkflow(temporal);
      await rm(database);
      await killServersOn(database);
      await restarted;
      await startWorkflow(temporal);
      assert.equal(await retentionDays(temporal), 90);
    });

    it('takes the place of one that a killed service left, and of no other', async () => {
      const module = new URL('../../../src/service/temporal/embedded.ts', import.meta.url);
      const code = `import { runEmbedded } from '${module}';
        await runEmbedded(JSON.parse(process.argv[1])); process.kill(process.pid, 'SIGKILL');`;
      const args = ['--import=tsx', '--input-type=module', '--eval', code, JSON.stringify(options)];
      assert.deepEqual(await once(spawn(process.execPath, args), 'exit'), [null, 'SIGKILL']);

      await assert.rejects(connect({}, { stateDir: path.join(options.stateDir, 'other') }), /is in use/);
      await startWorkflow(await connect());
    });

    it('starts although its first start was cut short', async () => {
      const TEMPORAL_CLI = path.join(options.stateDir, 'dies');
      await writeFile(TEMPORAL_CLI, `#!/bin/sh\n: > '${database}'; echo 'Error: no luck'`, { mode: 0o755 });
      await assert.rejects(connect({ TEMPORAL_CLI }), /did not start \(Error: no luck\). See .*temporal.log/);
      await startWorkflow(await connect());
    });

    it('names the setting of a busy port, and a CLI that is missing', async () => {
      for (const setting of ['port', 'uiPort']) {
        const squatter = createServer().listen(options[setting], '127.0.0.1').unref();
        await assert.rejects(connect(), {
          about: 'machine',
          message: new RegExp(`in use.*temporal.${setting},`),
        });
        await once(squatter.close(), 'close');
      }
      await assert.rejects(connect({ TEMPORAL_CLI: '/none' }), {
        about: 'machine',
        message: /not a program/,
      });
    });
  });

  describe('a server that the environment names', () => {
    it('gets the attributes that it lacks, and keeps its retention', async () => {
      const { address } = await sharedTemporal();
      const temporal = await connect({ TEMPORAL_ADDRESS: address });
      await startWorkflow(temporal);
      assert.deepEqual([temporal.uiUrl, await retentionDays(temporal)], [undefined, 1]);
    });

    it('can be named by a profile', async () => {
      const { address, newNamespace } = await sharedTemporal();
      const namespace = await newNamespace();
      const TEMPORAL_CONFIG_FILE = path.join(options.stateDir, 'temporal.toml');
      await writeFile(
        TEMPORAL_CONFIG_FILE,
        `[profile.ours]\naddress = "${address}"\nnamespace = "${namespace}"`,
      );
      const temporal = await connect({ TEMPORAL_CONFIG_FILE, TEMPORAL_PROFILE: 'ours' });
      assert.deepEqual([temporal.address, temporal.namespace], [address, namespace]);
      await assert.rejects(connect({ TEMPORAL_CONFIG_FILE, TEMPORAL_PROFILE: 'theirs' }), {
        about: 'settings',
      });
    });

    it('is refused with the fix when it is down or lacks the namespace', async () => {
      const { address } = await sharedTemporal();
      await assert.rejects(
        connect({ TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: 'none' }),
        /no namespace none/,
      );
      await assert.rejects(
        connect({ TEMPORAL_ADDRESS: `127.0.0.1:${options.port}` }),
        /Cannot reach.*Start it/,
      );
    });

    it('names the command for an administrator when Steward may not add attributes', async () => {
      const failWith = (code) => () =>
        Promise.reject(Object.assign(new Error('refused'), { code, details: '', metadata: {} }));
      const connection = {
        workflowService: { countWorkflowExecutions: failWith(3) },
        operatorService: { listSearchAttributes: failWith(7) },
      };
      await assert.rejects(
        ensureSearchAttributes(connection, 'ours'),
        /search-attribute create --namespace ours/,
      );
    });
  });
});
