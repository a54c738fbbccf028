import { setTimeout as sleep } from 'node:timers/promises';
import { ticketNamed } from '../../app/queries/find-by-name.ts';
import { readTranscript, type TranscriptEntry } from '../../app/queries/transcript.ts';
import { currentAssignment } from '../../domain/plan.ts';
import { readTicket } from '../../ledger/tickets.ts';
import type { Flags } from '../commands/options.ts';
import { indented, localTime } from '../layout.ts';
import { withLedger } from '../open-ledger.ts';
import { print, printJson, warn } from '../terminal.ts';

export function logs(flags: Flags & { follow?: boolean }, name: string): Promise<void> {
  return withLedger(flags, async (db, { stateDir }) => {
    const { id } = await ticketNamed(db, name);
    for (let from = 0; ;) {
      // Asked before the read, so that the worker's last words are not missed.
      const over = !flags.follow || currentAssignment(await readTicket(db, id)).state === 'ended';
      const { entries, next } = await readTranscript(stateDir, id, from);
      for (const entry of entries) {
        if (flags.json) printJson(entry, 0);
        else print(describe(entry));
      }
      if (next === from && over) return from === 0 ? warn(`${id} has no transcript.`) : undefined;
      if (next === from) await sleep(200);
      from = next;
    }
  });
}

function describe({ at, kind, text }: TranscriptEntry): string {
  const label = `${localTime(at)} ${kind}`;
  if (kind === 'prompt') return `${label.padEnd(26)} ${text.split('\n').length} lines, which --json gives`;
  return text.trim().includes('\n') ? `${label}\n${indented(text, 4)}` : `${label.padEnd(26)} ${text.trim()}`;
}
