import { addMemory, approveMemory, forgetMemory, listMemories } from '../../app/operations/memories.ts';
import type { MemoryView } from '../../app/queries/memories.ts';
import { suggestAgentsFile } from '../../domain/memory-words.ts';
import { callOnce, withSteward } from '../call.ts';
import type { Flags, ListFlags } from '../commands/options.ts';
import { blocks, fields, indented, localTime, more, printList, section } from '../layout.ts';
import { readList } from '../print-pages.ts';
import { print, printRecord } from '../terminal.ts';

const none = { none: 'No notes. Add one with: steward memories add TEXT', head: [], row: () => [] };

/** Not a table, which would cut the words that an operator approves by. */
export async function list(flags: ListFlags): Promise<void> {
  const { repository } = flags;
  const { items, next } = await withSteward(flags, (connected) =>
    readList(flags, connected, (call, page) => call(listMemories, { repository, ...page })),
  );
  if (flags.json || items.length === 0) return printList(flags, { items, next }, none);
  print(blocks(...items.map(account), more(next)));
}

function account({ id, repository, state, text, who, url, chat, ticket, at }: MemoryView): string {
  return section(
    `${id} in ${repository}${state === 'proposed' ? ', not approved' : ''}`,
    fields({
      Note: text,
      By: who,
      'Proposed by': ticket,
      Where: url,
      'Shown only in': chat,
      When: localTime(at),
    }),
  );
}

export async function add(flags: Flags, words: string[]): Promise<void> {
  const added = await callOnce(flags, addMemory, { text: words.join(' '), repository: flags.repository });
  printRecord(
    flags,
    added,
    ({ id, repository }) =>
      `Noted as ${id}. Whoever can read ${repository} may be shown it.\n${suggestAgentsFile}`,
  );
}

export async function approve(flags: Flags, id: string): Promise<void> {
  const kept = await callOnce(flags, approveMemory, { id, repository: flags.repository });
  printRecord(flags, kept, () => `Approved ${kept.id}:\n${indented(kept.text)}`);
}

export async function forget(flags: Flags, id: string): Promise<void> {
  const gone = await callOnce(flags, forgetMemory, { id, repository: flags.repository });
  printRecord(flags, gone, () => `Forgot ${gone.id}, which said:\n${indented(gone.text)}`);
}
