import type { Flags } from '../commands/options.ts';
import { inForeground } from '../foreground.ts';

export function start(flags: Flags): Promise<void> {
  return inForeground(flags, async (options, closers) => {
    const { startService } = await import('../../service/start.ts');
    const { startPanel } = await import('../../panel/server.ts');
    options.signal.throwIfAborted();
    const { settings, ledger, secrets, temporalUi, failed } = await startService(options, closers);
    const operator = { ledger, redact: secrets.redact };
    const panel = await closers.keep(startPanel({ settings, operator, log: options.log }));
    const temporal = temporalUi ? `\n  Temporal  ${temporalUi}` : '';
    const ready = `Steward is ready for ${settings.github.repository}\n  Panel     ${panel.link}${temporal}`;
    return { ready, failed };
  });
}
