import { existsSync } from 'node:fs';
import { link, mkdir, rm } from 'node:fs/promises';
import { userInfo } from 'node:os';
import type { Operator } from '../app/commands/operator.ts';
import { Refusal } from '../app/queries/refusal.ts';
import { loadSettings, type Settings } from '../config/index.ts';
import { secretsInReach } from '../config/secrets.ts';
import { isRunning } from '../config/state-lock.ts';
import { statePaths } from '../config/state-paths.ts';
import { type Actor, operatorBy } from '../domain/audit.ts';
import type { Signal } from '../domain/signal.ts';
import { createDatabase } from '../ledger/database.ts';
import { Ledger } from '../ledger/ledger.ts';
import type { Flags } from './commands/options.ts';
import { openLedger } from './open-ledger.ts';
import { warn, withProgress } from './terminal.ts';

type OperatorCommand<Result> = (operator: Operator, settings: Settings) => Promise<Result>;

/** For a command that only the service can carry out. */
export async function whileRunning<Result>(
  { config }: Flags,
  work: OperatorCommand<Result>,
): Promise<Result> {
  const settings = await loadSettings(config);
  if (!isRunning(settings.stateDir)) throw notRunning();
  return operate(settings, work);
}

/** For a command that holds for the next start too, or for the first. */
export async function runningOrNot<Result>(
  { config }: Flags,
  work: OperatorCommand<Result>,
): Promise<Result> {
  const settings = await loadSettings(config);
  await ensureLedger(settings.stateDir);
  return operate(settings, work);
}

const notRunning = (): Refusal =>
  new Refusal(
    'conflict',
    'Steward is not running, so nothing was done. Run `steward start`, then try again.',
  );

async function operate<Result>(settings: Settings, work: OperatorCommand<Result>): Promise<Result> {
  const { env, redact } = await secretsInReach(settings, process.env);
  const db = await openLedger(settings.stateDir);
  if (!db) throw notRunning();
  const ledger = new Ledger(db, { ...settings, signal: (signals) => send(settings, env, signals) });
  try {
    return await work({ ledger, redact, actor: localActor() }, settings);
  } finally {
    await ledger.close();
  }
}

/** The account that runs the command. In a container it may have no name. */
export function localActor(): Actor {
  try {
    return { who: `user:${userInfo().username}`, way: 'cli' };
  } catch {
    return operatorBy('cli');
  }
}

/** The change is recorded by now, so a signal that cannot be sent only delays it until the sweep. */
async function send(
  { stateDir, temporal }: Settings,
  env: NodeJS.ProcessEnv,
  signals: readonly Signal[],
): Promise<void> {
  if (!isRunning(stateDir)) return;
  await withProgress('Telling the service', async () => {
    const { Client } = await import('@temporalio/client');
    const { sendSignals: deliver } = await import('../temporal/workflow-client.ts');
    const { embeddedTarget, externalTarget, openConnection } = await import('../temporal/target.ts');
    const target = externalTarget(env) ?? embeddedTarget(temporal.port);
    const connection = await openConnection(target);
    await deliver(new Client({ connection, namespace: target.namespace }), temporal.taskQueue, signals);
    await connection.close();
  }).catch(() =>
    warn(
      'Temporal cannot be reached from here. The change is recorded, and the service will find it at its next sweep.',
    ),
  );
}

/** Made aside and linked into place, so that another command never opens it half made. */
async function ensureLedger(stateDir: string): Promise<void> {
  const { ledger } = statePaths(stateDir);
  if (existsSync(ledger)) return;
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  const fresh = `${ledger}.${process.pid}`;
  try {
    await (await createDatabase(fresh)).destroy();
    await link(fresh, ledger);
  } catch (error) {
    if (!existsSync(ledger)) throw error;
  } finally {
    await rm(fresh, { force: true });
  }
}
