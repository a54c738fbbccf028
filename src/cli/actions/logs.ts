import { setTimeout as sleep } from 'node:timers/promises';
import { readLog } from '../../app/operations/work.ts';
import type { TranscriptEntry } from '../../app/queries/transcript.ts';
import { withSteward } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { indented, localTime } from '../layout.ts';
import { print, printJson, warn } from '../terminal.ts';

export function logs(flags: Flags & { follow?: boolean }, name: string): Promise<void> {
  return withSteward(flags, async (call) => {
    for (let [ticket, from] = [name, 0]; ;) {
      const { ticket: id, entries, next, ended } = await call(readLog, { ticket, from });
      for (const entry of entries) {
        if (flags.json) printJson(entry, 0);
        else print(describe(entry));
      }
      const isOver = !flags.follow || ended;
      if (next === from && isOver) return from === 0 ? warn(`${id} has no transcript.`) : undefined;
      if (next === from) await sleep(200);
      // A thread may come to name another ticket.
      [ticket, from] = [id, next];
    }
  });
}

function describe({ at, kind, text }: TranscriptEntry): string {
  const label = `${localTime(at)} ${kind}`;
  if (kind === 'prompt') return `${label.padEnd(26)} ${text.split('\n').length} lines, which --json gives`;
  return text.trim().includes('\n') ? `${label}\n${indented(text, 4)}` : `${label.padEnd(26)} ${text.trim()}`;
}
