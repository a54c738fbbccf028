import { createServer } from 'node:http';
import { serveHttp } from '../../platforms/listen.ts';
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
  const address = { ...panel, purpose: 'serve the panel', section: 'panel' };
  const listening = await serveHttp(createServer(), panelApp(context, token), address);
  return { link: panelLink(panel, token), close: () => listening.close() };
}
