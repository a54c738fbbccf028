import type { Flags } from '../commands/options.ts';
import { inForeground } from '../foreground.ts';

export function start(flags: Flags): Promise<void> {
  return inForeground(flags, async (options, closers) => {
    const { startService } = await import('../../service/start.ts');
    const { startPanel } = await import('../../http/panel/server.ts');
    options.signal.throwIfAborted();
    const { settings, ledger, secrets, temporalUi, failed } = await startService(options, closers);
    const operator = { ledger, redact: secrets.redact };
    const panel = await closers.keep(startPanel({ settings, operator, log: options.log }));
    const temporal = temporalUi ? `\n  Temporal  ${temporalUi}` : '';
    // Output that is not a terminal is kept, in a journal or a file, and others may read it there.
    const link = process.stdout.isTTY
      ? panel.link
      : `${new URL('/', panel.link).href}  (to sign in, run: steward panel)`;
    const ready = `Steward is ready for ${settings.github.repository}\n  Panel     ${link}${temporal}`;
    return { ready, failed };
  });
}
