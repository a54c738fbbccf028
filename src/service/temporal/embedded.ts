import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { msToTs } from '@temporalio/common/lib/time.js';
import { SetupError } from '../../domain/setup-error.ts';
import { isOwnVariable } from '../settings/secret-shapes.ts';
import { findCli, startDevServer, type DevServer } from './dev-server.ts';
import { causeOf } from './failure.ts';
import { killServersOn } from './leftover.ts';
import { ensureSearchAttributes } from './search-attributes.ts';
import { embeddedTarget, openConnection } from './target.ts';

export interface EmbeddedOptions {
  /** The caller holds its lock, so any server on it is a leftover. */
  readonly stateDir: string;
  readonly port: number;
  readonly uiPort: number;
  readonly env: NodeJS.ProcessEnv;
  /** The embedded server died, and a new one is ready. */
  readonly onRestart: () => void;
  readonly log: (message: string) => void;
}

const largestLog = 10 * 1024 * 1024;

/** Runs the embedded server, and runs it again whenever it dies, until `stop`. */
export async function runEmbedded(options: EmbeddedOptions): Promise<{ stop(): Promise<void> }> {
  const { log, onRestart } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  let server = await start(options);

  async function restart(): Promise<void> {
    if (signal.aborted) return;
    log('The embedded Temporal server stopped. Starting it again.');
    for (let delay = 500; !signal.aborted; delay = Math.min(2 * delay, 10_000)) {
      try {
        server = await start(options);
      } catch (error) {
        log(causeOf(error));
        await sleep(delay, undefined, { signal }).catch(() => undefined);
        continue;
      }
      watch();
      if (!signal.aborted) onRestart();
      return;
    }
  }

  let restarting = Promise.resolve();
  function watch(): void {
    void server.exited.then(() => {
      restarting = restart().catch((error: unknown) => log(causeOf(error)));
    });
  }
  watch();

  return {
    async stop() {
      stopping.abort();
      await restarting;
      await server.stop();
    },
  };
}

async function start({ stateDir, port, uiPort, env, log }: EmbeddedOptions): Promise<DevServer> {
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  const database = path.join(await realpath(stateDir), 'temporal.db');
  const logFile = path.join(stateDir, 'temporal.log');

  const patience = (await killServersOn(database)) ? 10_000 : 0;
  await requireFree(port, 'temporal.port', patience);
  await requireFree(uiPort, 'temporal.uiPort', patience);
  const cli = await findCli(env, log);

  // The server makes its tables only in a file that is absent, so one whose making was cut short is useless.
  const unfinished = `${database}.unfinished`;
  if (!existsSync(database) || existsSync(unfinished)) {
    await writeFile(unfinished, '');
    for (const suffix of ['', '-wal', '-shm', '-journal']) await rm(database + suffix, { force: true });
  }
  if (existsSync(logFile) && (await stat(logFile)).size > largestLog) await rename(logFile, `${logFile}.old`);

  const harmless = Object.entries(env).filter(([name]) => !isOwnVariable(name));
  const server = await startDevServer({
    port,
    uiPort,
    args: ['--db-filename', database],
    env: { ...Object.fromEntries(harmless), TEMPORAL_CLI: cli },
    logFile,
  });
  try {
    await setUp(port);
    await rm(unfinished, { force: true });
    return server;
  } catch (error) {
    await server.stop();
    const message = `The embedded Temporal server could not be set up (${causeOf(error)}). See ${logFile}.`;
    throw new SetupError('machine', message);
  }
}

/** The server's flags cannot set the retention, nor add search attributes to a file that exists. */
async function setUp(port: number): Promise<void> {
  const target = embeddedTarget(port);
  const { namespace } = target;
  const connection = await openConnection(target);
  try {
    await connection.withDeadline(Date.now() + 30_000, async () => {
      const config = { workflowExecutionRetentionTtl: msToTs('90 days') };
      await connection.workflowService.updateNamespace({ namespace, config });
      await ensureSearchAttributes(connection, namespace);
    });
  } finally {
    await connection.close();
  }
}

async function requireFree(port: number, setting: string, patience: number): Promise<void> {
  const deadline = Date.now() + patience;
  for (;;) {
    const probe = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
    try {
      await once(probe, 'listening');
      await once(probe.close(), 'close');
      return;
    } catch (error) {
      if (Date.now() < deadline) {
        await sleep(25);
        continue;
      }
      const busy = causeOf(error).includes('EADDRINUSE');
      throw new SetupError(
        'machine',
        `Port ${port} ${busy ? 'is in use' : `cannot be opened (${causeOf(error)})`}. Free it, set another ` +
          `${setting}, or set TEMPORAL_ADDRESS to use a Temporal server that is already running.`,
      );
    }
  }
}
