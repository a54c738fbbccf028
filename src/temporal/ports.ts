import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../domain/setup-error.ts';
import {
  type Admit,
  openOperatorPort,
  type OperatorPort,
  ownAccountOnly,
} from '../runner/sandbox/operator-port.ts';
import { webGate } from '../runner/sandbox/web-gate.ts';
import type { DevServer } from './dev-server.ts';
import { causeOf } from './failure.ts';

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
  const deadline = Date.now() + timeoutMs;
  const tokenFile = path.join(stateDir, 'panel-token');
  const toApi = ownAccountOnly(() => dial('port'));
  const toUi = webGate({ dial: () => dial('uiPort'), tokenFile, callers: 'own' });
  const api = await open(port, 'temporal.port', toApi, deadline);
  const ui = await open(uiPort, 'temporal.uiPort', toUi, deadline).catch(async (error: unknown) => {
    await api.close();
    throw error;
  });
  return { close: async () => void (await Promise.all([api.close(), ui.close()])) };
}

async function open(port: number, setting: string, admit: Admit, deadline: number): Promise<OperatorPort> {
  for (;;) {
    try {
      return await openOperatorPort(port, admit);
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
