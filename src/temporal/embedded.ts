import { copyFile, mkdir, realpath, stat, truncate } from 'node:fs/promises';
import path from 'node:path';
import { msToTs } from '@temporalio/common/lib/time.js';
import pRetry, { type RetryContext } from 'p-retry';
import { SetupError } from '../domain/setup-error.ts';
import { prepareDatabase } from './database-file.ts';
import { type DevServer, findCli, script, serverVariables, startDevServer } from './dev-server.ts';
import { killServersOn } from './leftover.ts';
import { openPorts, type PortsOptions } from './ports.ts';
import { placeServer } from './private-network.ts';
import { ensureSearchAttributes } from './search-attributes.ts';
import { describeConnectFailure, embeddedTarget, openConnection } from './target.ts';

/** The caller holds the lock of `stateDir`, so any server on it is a leftover. */
export interface EmbeddedOptions extends PortsOptions {
  readonly env: NodeJS.ProcessEnv;
  /** The embedded server died, and a new one is ready. */
  readonly onRestart: () => void;
  readonly log: (message: string) => void;
}

export interface Embedded {
  /** False where other accounts can reach the server past Steward's two ports. */
  readonly isPrivate: boolean;
  stop(): Promise<void>;
}

const largestLog = 10 * 1024 * 1024;

/** Runs the embedded server, and runs it again whenever it dies, until `stop`. */
export async function runEmbedded(options: EmbeddedOptions): Promise<Embedded> {
  const { stateDir, port, env, log, onRestart } = options;
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  const database = path.join(await realpath(stateDir), 'temporal.db');
  const logFile = path.join(stateDir, 'temporal.log');
  const stopping = new AbortController();
  const { signal } = stopping;
  let server: DevServer | undefined;
  let isPrivate = false;
  let restarting = Promise.resolve();

  const timeoutMs = (await killServersOn(database)) ? 10_000 : 0;
  const dial: DevServer['dial'] = (which) => server?.dial(which) ?? Promise.reject(new Error('Not started.'));
  const ports = await openPorts(options, dial, timeoutMs);

  async function start(): Promise<void> {
    const [cli] = await Promise.all([findCli(env, log), capLog(logFile)]);
    const placement = await placeServer(env.PATH, [stateDir, cli, script, process.execPath]);
    const wasPrivate = isPrivate;
    isPrivate ||= placement.wrapper.length > 0;
    if (wasPrivate && placement.wrapper.length === 0) {
      throw new Error('bubblewrap cannot give the embedded Temporal server its private network any more.');
    }
    const run = (file: string): Promise<DevServer> =>
      startDevServer({
        ...placement,
        args: ['--db-filename', file],
        env: serverVariables(env, cli),
        logFile,
      });
    const make = async (file: string): Promise<void> => (await run(file)).stop();
    const finish = await prepareDatabase({ database, cli, make, log });
    server = await run(database);
    try {
      await setUp(port);
      await finish();
    } catch (error) {
      await server.stop();
      const message = `The embedded Temporal server could not be set up (${describeConnectFailure(error)}). See ${logFile}.`;
      throw new SetupError('machine', message);
    }
    void server.exited.then(() => {
      restarting = restart().catch(
        (error: unknown) => void (signal.aborted || log(describeConnectFailure(error))),
      );
    });
  }

  async function restart(): Promise<void> {
    if (signal.aborted) return;
    log('The embedded Temporal server stopped. Starting it again.');
    const onFailedAttempt = ({ error }: RetryContext): void => log(describeConnectFailure(error));
    await pRetry(start, { retries: Infinity, minTimeout: 500, maxTimeout: 10_000, signal, onFailedAttempt });
    onRestart();
  }

  await start().catch(async (error: unknown) => {
    await ports.close();
    throw error;
  });
  const capping = setInterval(() => void capLog(logFile), 60_000).unref();
  return {
    isPrivate,
    async stop() {
      stopping.abort();
      clearInterval(capping);
      await restarting;
      await ports.close();
      await server?.stop();
    },
  };
}

/** Copied and emptied, since the running server keeps the file open. */
async function capLog(logFile: string): Promise<void> {
  try {
    if ((await stat(logFile)).size <= largestLog) return;
    await copyFile(logFile, `${logFile}.old`).finally(() => truncate(logFile));
  } catch {
    // There is no log yet, or no room for the copy.
  }
}

/** The server's flags cannot set the retention, nor add search attributes to a file that exists. */
async function setUp(port: number): Promise<void> {
  const target = embeddedTarget(port);
  const { namespace } = target;
  const connection = await openConnection(target);
  try {
    await connection.withDeadline(Date.now() + 30_000, async () => {
      // The request needs a `Long`. The SDK makes one only here, and has deprecated the public export of this function.
      const config = { workflowExecutionRetentionTtl: msToTs('90 days') };
      await connection.workflowService.updateNamespace({ namespace, config });
      await ensureSearchAttributes(connection, namespace);
    });
  } finally {
    await connection.close();
  }
}
