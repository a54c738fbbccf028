import type { Flags } from '../commands/options.ts';
import { inForeground } from '../foreground.ts';

export function runner(flags: Flags): Promise<void> {
  return inForeground(flags, async (options) => {
    const { startRunner } = await import('../../service/runners/start.ts');
    const running = await startRunner(options);
    const { name, service } = running.settings.runner;
    return { ...running, ready: `Runner ${name} is ready for ${service}` };
  });
}
