import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import {
  chmod,
  chown,
  mkdir,
  mkdtemp,
  readFile,
  readlink,
  realpath,
  rm,
  symlink,
  writeFile,
} from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import Sqlite from 'better-sqlite3';
import { findProgram } from '../../../src/runner/sandbox/own-programs.ts';
import { script } from '../../../src/temporal/dev-server.ts';
import { connectTemporal } from '../../../src/temporal/index.ts';
import { killServersOn } from '../../../src/temporal/leftover.ts';
import {
  basicAttributes,
  ensureSearchAttributes,
  searchAttributes,
} from '../../../src/temporal/search-attributes.ts';
import { externalTarget } from '../../../src/temporal/target.ts';
import { eventually } from '../../support/eventually.ts';
import { freePort } from '../../support/ports.ts';
import { embeddedServerOf } from '../../support/processes.ts';
import { needsSandbox } from '../../support/sandbox.ts';
import { sharedTemporal, temporalProgram } from '../../support/temporal.ts';
import { get, needsRoot, sendAsNobody, visit } from '../../support/visitors.ts';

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
  const startWorkflow = ({ client }, attributes = searchAttributes) =>
    client.workflow.start('any', {
      workflowId: 'kept',
      taskQueue: 'none',
      searchAttributes: Object.fromEntries(attributes.map((name) => [name, ['value']])),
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

      process.kill(embeddedServerOf({ dir: options.stateDir, pid: process.pid }), 'SIGKILL');
      await restarted;
      assert.deepEqual((await workflow.describe()).searchAttributes.StewardStage, ['value']);
    });

    it('admits only its own account and the holder of the token, on any port, and holds no secret', async function () {
      needsSandbox(this);
      needsRoot(this);
      const { stateDir, port, uiPort } = options;
      const token = 'the-token-of-the-panel-0123456789';
      await writeFile(path.join(stateDir, 'panel-token'), `${token}\n`);
      await startWorkflow(await connect({ DEEPSEEK_API_KEY: 'secret' }));

      const list = ['workflow', 'list', '--address', `localhost:${port}`];
      assert.match((await promisify(execFile)(cli, list, { env: { HOME: stateDir } })).stdout, /kept/);
      const workflows = '/api/v1/namespaces/default/workflows';
      await eventually(async () => (await visit(uiPort, {}, workflows)).text.includes('kept'));
      assert.equal((await visit(uiPort, { host: `rebound.example:${uiPort}` }, workflows)).status, 421);
      assert.equal((await visit(uiPort, { origin: 'http://127.0.0.1:3000' }, workflows)).status, 403);

      const http2 = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n';
      assert.equal(await sendAsNobody(port, http2), '');
      assert.match(await sendAsNobody(uiPort, get(workflows)), /^HTTP\/1.1 401/);
      assert.match(await sendAsNobody(uiPort, get(workflows, 'wrong')), /^HTTP\/1.1 401/);
      assert.match(await sendAsNobody(uiPort, get(workflows, token)), /kept/);

      const pid = embeddedServerOf({ dir: stateDir, pid: process.pid });
      assert.notEqual(await readlink(`/proc/${pid}/ns/net`), await readlink('/proc/self/ns/net'));
      assert.doesNotMatch(await readFile(`/proc/${pid}/environ`, 'utf8'), /secret/);
    });

    it("is used in spite of the operator's default profile", async () => {
      const HOME = options.stateDir;
      await mkdir(path.join(HOME, '.config/temporalio'), { recursive: true });
      const profile = '[profile.default]\naddress = "127.0.0.1:1"\nnamespace = "theirs"\napi_key = "theirs"';
      await writeFile(path.join(HOME, '.config/temporalio/temporal.toml'), profile);
      // The library looks in this process's home.
      const own = { HOME: process.env.HOME, XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME ?? '' };
      Object.assign(process.env, { HOME, XDG_CONFIG_HOME: path.join(HOME, '.config') });
      try {
        assert.equal(externalTarget({ HOME, TEMPORAL_PROFILE: 'default' })?.namespace, 'theirs');
        assert.equal(externalTarget({ HOME }), undefined);
        const named = externalTarget({ HOME, TEMPORAL_ADDRESS: '127.0.0.1:2' });
        assert.deepEqual([named?.namespace, named?.options.apiKey], ['default', undefined]);
      } finally {
        Object.assign(process.env, own);
      }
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

    it('takes the place of one that release 0.1.0 left, and of no other, and keeps its workflows', async () => {
      const { port, uiPort, env } = options;
      const args = [script, '--db-filename', database, '--port', `${port}`, '--ui-port', `${uiPort}`];
      spawn('bash', args, { env, detached: true, stdio: 'ignore' });
      await eventually(() => fetch(`http://127.0.0.1:${uiPort}`), { timeout: 60_000 });
      const old = await connect({ TEMPORAL_ADDRESS: `127.0.0.1:${port}` });
      await startWorkflow(old, basicAttributes);

      await assert.rejects(connect({}, { stateDir: path.join(options.stateDir, 'other') }), /is in use/);
      const { client } = await connect();
      assert.equal((await client.workflow.getHandle('kept').describe()).status.name, 'RUNNING');
    });

    it('sets aside a file that lacks a table of its version', async () => {
      new Sqlite(database).exec('CREATE TABLE namespaces (id BINARY(16))').close();
      const said = [];

      await startWorkflow(await connect({}, { log: (line) => said.push(line) }));

      const aside = /another version of Temporal made.* in (.*)\.$/.exec(said.join('\n'))?.[1];
      assert.ok(aside && existsSync(aside), said.join('\n'));
    });

    it('runs without bubblewrap too, and says what that means', async () => {
      const PATH = path.join(options.stateDir, 'bin');
      await mkdir(PATH);
      await symlink(findProgram('bash'), path.join(PATH, 'bash'));
      const said = [];

      await startWorkflow(await connect({ PATH }, { log: (line) => said.push(line) }));

      assert.match(said.join(), /every account on this machine can reach/);
      assert.equal((await visit(options.uiPort, { host: 'rebound.example' })).status, 421);
    });

    it("starts as root below another account's closed directory", async function () {
      needsRoot(this);
      const stateDir = path.join(options.stateDir, 'state');
      database = path.join(stateDir, 'temporal.db');
      await chown(options.stateDir, 65534, 65534);
      await chmod(options.stateDir, 0o750);
      assert.equal(await retentionDays(await connect({}, { stateDir })), 90);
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
      const forOne = await connect({ TEMPORAL_ADDRESS: address });
      await assert.rejects(startWorkflow(forOne), ({ cause }) => /StewardRepository/.test(cause.message));
      const temporal = await connect({ TEMPORAL_ADDRESS: address }, { servesSeveral: true });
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
        options: { address: 'temporal.example:7233' },
        workflowService: { countWorkflowExecutions: failWith(3) },
        operatorService: { listSearchAttributes: failWith(7) },
      };
      await assert.rejects(
        ensureSearchAttributes(connection, 'ours'),
        /search-attribute create --namespace ours/,
      );
      for (const address of ['ours.a1b2c.tmprl.cloud:7233', 'us-east-1.aws.api.temporal.io:7233']) {
        await assert.rejects(
          ensureSearchAttributes({ ...connection, options: { address } }, 'ours.a1b2c'),
          /Cloud's UI, or run: tcld namespace search-attributes add --namespace ours.a1b2c --search-attribute StewardStage=Keyword /,
        );
      }
    });
  });
});
