import { readdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { NativeConnection } from '@temporalio/worker';
import type { Logger } from 'pino';
import { runnerActivities } from '../activities/runner.ts';
import { loadRunnerSettings, type RunnerSettings } from '../config/index.ts';
import { loadRunnerSecrets } from '../config/secrets.ts';
import { lockStateDir } from '../config/state-lock.ts';
import { statePaths } from '../config/state-paths.ts';
import { messageOf } from '../domain/message-of.ts';
import { SetupError } from '../domain/setup-error.ts';
import { runnerQueue } from '../domain/workflow-ids.ts';
import { openGateway } from '../gateway/index.ts';
import { type RemoteControl, remoteControl } from '../http/runners/client.ts';
import { withSecretScan } from '../http/runners/own-secrets.ts';
import { tunnelEnd } from '../http/runners/tunnel.ts';
import { checkInInterval } from '../ledger/runners.ts';
import { DiskRoom } from '../runner/disk-room.ts';
import { registryAccess } from '../runner/sandbox/index.ts';
import { openOperatorPort, ownAccountOnly } from '../runner/sandbox/operator-port.ts';
import { externalTarget, type TemporalTarget } from '../temporal/target.ts';
import { installRuntime, runWorkers } from '../temporal/workers.ts';
import { runnerFor, sandboxFor } from './agents.ts';
import type { Closers, Running } from './closers.ts';
import { checkPriced } from './priced-caps.ts';
import type { StartOptions } from './start.ts';

export interface RemoteRunner extends Running {
  readonly settings: RunnerSettings;
}

/** Runs only workers, for a service elsewhere. It has no ledger and no GitHub credential. */
export async function startRunner({ file, env, log }: StartOptions, closers: Closers): Promise<RemoteRunner> {
  const settings = await loadRunnerSettings(file);
  const secrets = await loadRunnerSecrets(settings, env);
  const { stateDir, maxWorkers } = settings;
  const lock = lockStateDir(stateDir);
  closers.add(() => lock.release());
  // The service reissues this runner's turns at its first check-in, so their old processes die before that.
  const sandbox = await closers.keep(sandboxFor(settings, secrets));
  const control = await remoteControl(settings.runner, secrets);

  // The first check-in offers no slot: it only learns the way to Temporal.
  const { temporal, writtenCap } = await control
    .checkIn({ first: true, maxWorkers: 0, tickets: [] })
    .catch((error: unknown) => {
      if (error instanceof SetupError) throw error;
      throw new SetupError(
        'machine',
        `${messageOf(error)} Start the service, or correct runner.service or runner.ca.`,
      );
    });
  if (maxWorkers > 0) checkPriced('agent', { ...settings.agent, env: secrets.agentEnv }, writtenCap);
  const registries = await registryAccess(settings.agent.sandbox);
  for (const warning of registries.warnings) log.warn(warning);
  const ticketsDir = statePaths(stateDir).tickets;
  const guarded = withSecretScan(control, { sandbox, ticketsDir, redact: secrets.redact });
  const gateway = await closers.keep(openGateway({ warn: (message) => log.warn(message) }));
  const runner = await closers.keep(runnerFor(settings, secrets, { sandbox, gateway }, registries, guarded));

  async function checkIn(): Promise<void> {
    // A runner that can take no task must count as away.
    await ping(connection, namespace);
    const tickets = (await readdir(ticketsDir)).filter((name) => /^T-\d+$/.test(name));
    const isDiskFull = DiskRoom.of(ticketsDir).isFull;
    const { disowned, idle } = await control.checkIn({ first: false, maxWorkers, isDiskFull, tickets });
    for (const ticket of disowned) {
      log.info({ ticket }, 'Removing a ticket that is no longer on this runner');
      await runner.remove(ticket);
    }
    // Not waited for, or a large clone would make this runner miss its next check-in.
    for (const ticket of idle)
      runner.evict(ticket).catch((error: unknown) => log.warn({ ticket }, messageOf(error)));
  }

  installRuntime(log);
  const { namespace, address } = temporal;
  const options = externalTarget(secrets.env)?.options ?? {
    address: await openTemporalRoute(address, control, closers),
  };
  const connection = await closers.keep(connect(options));
  const taskQueue = runnerQueue(temporal.taskQueue, settings.runner.name);
  const queue = { taskQueue, activities: runnerActivities(runner, secrets.redact) };
  const workers = await closers.keep(runWorkers({ connection, namespace }, [queue], { ...secrets, log }));

  await checkIn().catch((error: unknown) => {
    throw error instanceof SetupError ? error : new SetupError('machine', messageOf(error));
  });
  const stopping = new AbortController();
  closers.add(() => stopping.abort());
  return { settings, failed: Promise.race([workers.failed, keepCheckingIn(checkIn, log, stopping.signal)]) };
}

/** The address at which this machine reaches the server that the service knows as `address`. */
async function openTemporalRoute(address: string, control: RemoteControl, closers: Closers): Promise<string> {
  if (!tunnelEnd(address)) return address;
  const admit = ownAccountOnly(() => control.dialTemporal());
  const { port } = await closers.keep(openOperatorPort(0, admit));
  return `127.0.0.1:${port}`;
}

function connect(options: TemporalTarget['options']): Promise<NativeConnection> {
  return NativeConnection.connect(options).catch(() => {
    const fix =
      "For the service's embedded server, unset TEMPORAL_ADDRESS, and have any proxy pass `Upgrade` requests on. " +
      'For another, set TEMPORAL_ADDRESS to it as this machine reaches it.';
    throw new SetupError('machine', `Cannot reach the Temporal server at ${options.address}. ${fix}`);
  });
}

async function ping(connection: NativeConnection, namespace: string): Promise<void> {
  await connection
    .withDeadline(Date.now() + 5000, () => connection.workflowService.describeNamespace({ namespace }))
    .catch(() => {
      throw new Error(
        `Cannot reach the Temporal namespace ${namespace}. Check that TEMPORAL_ADDRESS names the service's server.`,
      );
    });
}

/** Rejects once the service refuses this runner for good. While it is only out of reach, work goes on. */
function keepCheckingIn(checkIn: () => Promise<void>, log: Logger, signal: AbortSignal): Promise<never> {
  let trouble: string | undefined;
  async function loop(): Promise<void> {
    while (await sleep(checkInInterval, true, { signal }).catch(() => false)) {
      try {
        await checkIn();
        if (trouble) log.info('The service answers again.');
        trouble = undefined;
      } catch (error) {
        if (error instanceof SetupError) throw error;
        if (trouble !== messageOf(error)) log.warn(messageOf(error));
        trouble = messageOf(error);
      }
    }
  }
  return new Promise((_, reject) => void loop().catch(reject));
}
