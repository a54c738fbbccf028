import path from 'node:path';
import pRetry from 'p-retry';
import { SetupError } from '../domain/setup-error.ts';
import {
  type Admit,
  openOperatorPort,
  type OperatorPort,
  ownAccountOnly,
} from '../runner/sandbox/operator-port.ts';
import { webGate } from '../runner/sandbox/web-gate.ts';
import type { DevServer } from './dev-server.ts';
import { describeConnectFailure } from './target.ts';

export interface PortsOptions {
  readonly stateDir: string;
  readonly port: number;
  readonly uiPort: number;
}

/** Opens the only two ways to the embedded server. `timeoutMs` is for a killed server that still holds a port. */
export async function openPorts(
  { stateDir, port, uiPort }: PortsOptions,
  dial: DevServer['dial'],
  timeoutMs: number,
): Promise<{ close(): Promise<void> }> {
  const tokenFile = path.join(stateDir, 'panel-token');
  const toApi = ownAccountOnly(() => dial('port'));
  const toUi = webGate({ dial: () => dial('uiPort'), tokenFile, callers: 'own' });
  const api = await open(port, 'temporal.port', toApi, timeoutMs);
  const ui = await open(uiPort, 'temporal.uiPort', toUi, timeoutMs).catch(async (error: unknown) => {
    await api.close();
    throw error;
  });
  return { close: async () => void (await Promise.all([api.close(), ui.close()])) };
}

function open(port: number, setting: string, admit: Admit, timeoutMs: number): Promise<OperatorPort> {
  const tries = { retries: timeoutMs / 25, minTimeout: 25, factor: 1 };
  return pRetry(() => openOperatorPort(port, admit), tries).catch((error: unknown) => {
    const busy = describeConnectFailure(error).includes('EADDRINUSE');
    throw new SetupError(
      'machine',
      `Port ${port} ${busy ? 'is in use' : `cannot be opened (${describeConnectFailure(error)})`}. Free it, set another ` +
        `${setting}, or set TEMPORAL_ADDRESS to use a Temporal server that is already running.`,
    );
  });
}
