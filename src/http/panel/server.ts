import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { SetupError } from '../../domain/setup-error.ts';
import { panelApp } from './app.tsx';
import type { PanelContext } from './context.ts';
import { panelLink, panelToken } from './token.ts';

export interface Panel {
  /** Its address, with the token. */
  readonly link: string;
  close(): Promise<void>;
}

export async function startPanel(context: PanelContext): Promise<Panel> {
  const { stateDir, panel } = context.settings;
  const token = await panelToken(stateDir);
  const serve = getRequestListener(panelApp(context, token).fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(panel.port, panel.host), 'listening').catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EADDRINUSE' ? 'the port is in use' : error.message;
    const fix = 'Free the port, or change panel.port or panel.host.';
    throw new SetupError(
      'machine',
      `Cannot serve the panel on ${panel.host}:${panel.port}: ${reason}. ${fix}`,
    );
  });
  return {
    link: panelLink(panel, token),
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
