import { once } from 'node:events';
import { operatorBy } from '../../domain/audit.ts';
import type { Closers, Running } from '../../service/closers.ts';
import type { StartOptions } from '../../service/start.ts';
import type { Flags } from '../commands/options.ts';
import { print } from '../terminal.ts';
import { repositoriesInWords } from '../../config/repository.ts';

export function start(flags: Flags): Promise<void> {
  return inForeground(flags, async (options, closers) => {
    const { startService } = await import('../../service/start.ts');
    const { startPanel } = await import('../../http/panel/app.tsx');
    options.signal.throwIfAborted();
    const { settings, ledger, secrets, trials, temporalUi, failed } = await startService(options, closers);
    const operator = { ledger, redact: secrets.redact, actor: operatorBy('panel') };
    const panel = await closers.keep(
      startPanel({ settings, operator, log: options.log, service: { trials } }),
    );
    const ticketsOnly = encodeURIComponent('WorkflowType="ticket"');
    const temporal = temporalUi ? `\n  Temporal  ${temporalUi}/workflows?query=${ticketsOnly}` : '';
    // Output that is not a terminal is kept, in a journal or a file, and others may read it there.
    const link = process.stdout.isTTY
      ? panel.link
      : `${new URL('/', panel.link).href}  (to sign in, run: steward panel)`;
    const ready = `Steward is ready for ${repositoriesInWords(settings)}\n  Panel     ${link}${temporal}`;
    return { ready, failed };
  });
}

export function runner(flags: Flags): Promise<void> {
  return inForeground(flags, async (options, closers) => {
    const { startRunner } = await import('../../service/start-runner.ts');
    const { settings, failed } = await startRunner(options, closers);
    return { ready: `Runner ${settings.runner.name} is ready for ${settings.runner.service}`, failed };
  });
}

/** A launcher such as npm passes Ctrl-C on, so one press can arrive twice. */
const echoTime = 2000;

type Start = (options: StartOptions, closers: Closers) => Promise<Running & { readonly ready: string }>;

/** Runs a service or a runner until Ctrl-C. Its code is slow to load, so `start` loads it, after signals are taken over. */
async function inForeground(flags: Flags, start: Start): Promise<void> {
  try {
    await runUntilStopped(flags, start);
  } finally {
    // Temporal's threads keep the process alive if no worker ever ran, or one gave up waiting for an activity.
    setTimeout(() => process.exit(), 500).unref();
  }
}

async function runUntilStopped({ config }: Flags, start: Start): Promise<void> {
  const signal = takeOverSignals();
  const interrupted = once(signal, 'abort');
  const log = (await import('../log.ts')).openLog();
  if (process.stderr.isTTY) log.info('Starting');
  const { assembled } = await import('../../service/closers.ts');
  const options = { file: config, env: process.env, log, signal };
  const running = await assembled(log, (closers) => start(options, closers)).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!running) return;
  try {
    if (!signal.aborted) print(running.ready);
    await Promise.race([interrupted, running.failed]);
    log.info('Stopping. Press Ctrl-C again to cut that short.');
  } finally {
    await running.stop();
  }
}

/** The first Ctrl-C or SIGTERM asks for a clean stop, and a later one ends the process. */
function takeOverSignals(): AbortSignal {
  const stopping = new AbortController();
  let firstAt: number | undefined;
  function interrupt(): void {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > echoTime) process.exit(1);
    stopping.abort();
  }
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  return stopping.signal;
}
