import type { Flags } from '../commands/options.ts';
import { inForeground } from '../foreground.ts';

export function runner(flags: Flags): Promise<void> {
  return inForeground(flags, async (options, closers) => {
    const { startRunner } = await import('../../service/start-runner.ts');
    const { settings, failed } = await startRunner(options, closers);
    return { ready: `Runner ${settings.runner.name} is ready for ${settings.runner.service}`, failed };
  });
}
