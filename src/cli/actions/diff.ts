import { showDiff } from '../../app/operations/diff.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import {
  type FileDiff,
  fileLabel,
  hasOthersCommits,
  omissions,
  patchLines,
  type TicketDiff,
} from '../../domain/diff.ts';
import { withSteward } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { blocks } from '../layout.ts';
import { printRecord } from '../terminal.ts';

export function diff(flags: Flags & { stat?: boolean }, ticket: string, path?: string): Promise<void> {
  return withSteward(flags, async (call) => {
    const first = await call(showDiff, { ticket, path });
    const files = [...first.files];
    for (let from = first.next; from !== null;) {
      const page = await call(showDiff, { ticket: first.ticket, from });
      if (page.commit !== first.commit)
        throw new Refusal('conflict', `${first.ticket} has just got a new commit. Run this again.`);
      files.push(...page.files);
      from = page.next;
    }
    printRecord(flags, { ...first, files, next: null }, (whole) => describe(whole, flags.stat === true));
  });
}

function describe(
  { ticket, commit, unavailable, includesOthers, total, files }: TicketDiff,
  stat: boolean,
): string {
  if (unavailable !== null) return `${ticket} has no diff. ${unavailable}`;
  const counted = `${total.files} ${total.files === 1 ? 'file' : 'files'}, +${total.added} -${total.removed}`;
  return blocks(
    `${ticket} at ${commit?.slice(0, 7)}: ${counted}${includesOthers ? `. ${hasOthersCommits}` : ''}`,
    stat ? files.map(headline).join('\n') : files.map((file) => withPatch(ticket, file)).join('\n\n'),
  );
}

function headline(file: FileDiff): string {
  const { change, modeChange, added, removed } = file;
  const facts = [change, modeChange, added !== null && `+${added} -${removed}`];
  return `${fileLabel(file)} (${facts.filter(Boolean).join(', ')})`;
}

function withPatch(ticket: string, file: FileDiff): string {
  const { omitted, patch } = file;
  const how =
    omitted === 'generated' || omitted === 'long' ? ` See it with: steward diff ${ticket} PATH` : '';
  return [headline(file), ...(omitted ? [omissions[omitted] + how] : patchLines(patch ?? ''))].join('\n');
}
