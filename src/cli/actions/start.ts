import type { Panel } from '../../panel/server.ts';
import type { Flags } from '../commands/options.ts';
import { print } from '../terminal.ts';

/** A launcher such as npm passes Ctrl-C on, so one press can arrive twice. */
const echoTime = 2000;

/** The service's code takes a while to load, so signals are taken over before that. */
export async function start({ config }: Flags): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const interrupted = new Promise<void>((resolve) => signal.addEventListener('abort', () => resolve()));
  let firstAt: number | undefined;
  function interrupt(): void {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > echoTime) process.exit(1);
    stopping.abort();
  }
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);

  const log = (await import('../log.ts')).openLog();
  if (process.stderr.isTTY) log.info('Starting');
  const { startService } = await import('../../service/start.ts');
  const { startPanel } = await import('../../panel/server.ts');
  if (signal.aborted) return;
  const service = await startService({ file: config, env: process.env, log, signal }).catch(
    (error: unknown) => {
      if (!signal.aborted) throw error;
    },
  );
  if (!service) return;

  let panel: Panel | undefined;
  try {
    const { settings, ledger, secrets, temporalUi } = service;
    panel = await startPanel({ settings, operator: { ledger, redact: secrets.redact }, log });
    if (!signal.aborted) {
      const temporal = temporalUi ? `\n  Temporal  ${temporalUi}` : '';
      print(`Steward is ready for ${settings.github.repository}\n  Panel     ${panel.link}${temporal}`);
    }
    await Promise.race([interrupted, service.failed]);
    log.info('Stopping. Press Ctrl-C again to cut that short.');
  } finally {
    await panel?.close();
    await service.stop();
  }
}
