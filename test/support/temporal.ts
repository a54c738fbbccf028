import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { freePort } from './ports.ts';

/** A server with little to do spends less processor time with one thread, and with few collections. */
export const thriftyGo = { GOGC: '400', GOMAXPROCS: '1' };

export interface SharedTemporal {
  address: string;
  uiUrl: string;
  /** A namespace of its own for one Steward, with the search attributes ready. */
  newNamespace(): Promise<string>;
}

const shared: { cli?: Promise<string>; server?: ReturnType<typeof start> } = {};

/** The path of Temporal's own program. */
export async function temporalProgram(): Promise<string> {
  const { findCli } = await import('../../src/temporal/dev-server.ts');
  return (shared.cli ??= findCli(process.env, console.error));
}

/** This process's one Temporal server, started when first asked for. */
export function sharedTemporal(): Promise<SharedTemporal> {
  return (shared.server ??= start());
}

/** Mocha calls this through the hook below. Other programs call it themselves. */
export async function stopSharedTemporal() {
  const server = await shared.server?.catch(() => undefined);
  shared.server = undefined;
  await server?.stop();
}

// A worker of a parallel run would call this hook after each file. Its server goes when it exits.
export const mochaHooks = process.env.MOCHA_WORKER_ID ? {} : { afterAll: stopSharedTemporal };

async function start() {
  // Every mocha run loads this file, and most never need Temporal's client.
  const { msToTs } = await import('@temporalio/common/lib/time.js');
  const { startDevServer } = await import('../../src/temporal/dev-server.ts');
  const { ensureSearchAttributes } = await import('../../src/temporal/search-attributes.ts');
  const { embeddedTarget, openConnection } = await import('../../src/temporal/target.ts');

  const cli = await temporalProgram();
  const [port, uiPort] = [await freePort(), await freePort()];
  const directory = await mkdtemp(path.join(tmpdir(), 'steward-temporal-'));
  const server = await startDevServer({
    wrapper: [],
    port,
    uiPort,
    // By default no timer fires sooner than a second ahead, which would slow every poll and back-off.
    args: [
      '--dynamic-config-value',
      'history.timerProcessorMaxTimeShift="50ms"',
      '--dynamic-config-value',
      'system.namespaceCacheRefreshInterval="200ms"',
    ],
    env: { PATH: process.env.PATH, HOME: directory, TEMPORAL_CLI: cli, ...thriftyGo },
    logFile: path.join(directory, 'temporal.log'),
  });
  process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
  // Node runs no exit handlers on an unhandled signal, and the server is outside Ctrl-C's reach.
  const interrupted = () => process.exit(130);
  process.once('SIGINT', interrupted).once('SIGTERM', interrupted);
  const connection = await openConnection(embeddedTarget(port));

  let namespaces = 0;
  return {
    address: `127.0.0.1:${port}`,
    uiUrl: `http://127.0.0.1:${uiPort}`,
    async newNamespace() {
      const namespace = `test-${++namespaces}`;
      await connection.workflowService.registerNamespace({
        namespace,
        workflowExecutionRetentionPeriod: msToTs('1 day'),
      });
      await ensureSearchAttributes(connection, namespace);
      return namespace;
    },
    async stop() {
      process.off('SIGINT', interrupted).off('SIGTERM', interrupted);
      await connection.close();
      await server.stop();
    },
  };
}
