import type { Operator } from '../../app/commands/operator.ts';
import {
  resetPrompt,
  restorePrompts,
  type Revised,
  revisedInWords,
  savePrompt,
} from '../../app/commands/prompts.ts';
import {
  partNamed,
  promptChanges,
  promptRevisions,
  promptsOf,
  type PromptsView,
} from '../../app/queries/prompts.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { readTextFile } from '../../config/text-file.ts';
import { oneLine } from '../../domain/markdown.ts';
import type { Db } from '../../ledger/database.ts';
import { type Flags, type ListFlags, toPageRequest } from '../commands/options.ts';
import { blocks, localTime, printList, section, table } from '../layout.ts';
import { withLedger } from '../open-ledger.ts';
import { runningOrNot } from '../open-operator.ts';
import { print, printJson, printRecord, warn } from '../terminal.ts';

export async function show(flags: Flags & { revision?: number }, part: string | undefined): Promise<void> {
  const name = part === undefined ? undefined : partNamed(part);
  const [prompts, newest] = await withLedger(flags, (db) =>
    Promise.all([promptsOf(db, flags.revision), promptsOf(db)]),
  );
  const chosen = prompts.parts.find((known) => known.name === name);
  if (!chosen)
    return printRecord(flags, prompts, () =>
      blocks(overview(prompts), section('Restoring it would change', difference(newest, prompts))),
    );
  if (flags.json) return printJson({ revision: prompts.revision, ...chosen });
  // Apart from the text, which may be on its way into a file.
  warn(`${chosen.name}, as of revision ${prompts.revision}:`);
  print(chosen.text.trimEnd());
}

function overview({ revision, summary, parts }: PromptsView): string {
  const rows = parts.map(({ name, overridden, text }) => [
    name,
    overridden ? "the team's" : text ? 'default' : 'empty',
    oneLine(text, 70),
  ]);
  return blocks(`Revision ${revision}: ${summary}`, table([['PART', 'TEXT', 'BEGINS'], ...rows]));
}

export async function history(flags: ListFlags): Promise<void> {
  printList(flags, await withLedger(flags, (db) => promptRevisions(db, toPageRequest(flags))), {
    none: 'No revisions.',
    head: ['REVISION', 'SAVED', 'SUMMARY'],
    row: ({ revision, at, summary }) => [String(revision), at ? localTime(at) : '', summary],
  });
}

export async function save(flags: Flags & { base: number }, part: string, file: string): Promise<void> {
  const text = await readTextFile(file);
  if (text === undefined)
    throw new Refusal('invalid', `${file} does not exist. Name the file that holds the new text.`);
  await revise(flags, (as) => savePrompt(as, part, text, flags.base));
}

export function reset(flags: Flags & { base: number }, part: string): Promise<void> {
  return revise(flags, (as) => resetPrompt(as, part, flags.base));
}

export function restore(flags: Flags & { base?: number }, revision: number): Promise<void> {
  return revise(flags, (as) => restorePrompts(as, revision, flags.base));
}

/** Prints what it changed or, for a stale base, what others have changed since. */
function revise(
  flags: Flags & { base?: number },
  command: (as: Operator) => Promise<Revised>,
): Promise<void> {
  return runningOrNot(flags, async (as) => {
    const { db } = as.ledger;
    const revised = await command(as).catch(async (error: unknown) => {
      if (error instanceof Refusal && error.kind === 'conflict') await warnOfChangesSince(db, flags.base);
      throw error;
    });
    const { revision, saved } = revised;
    const changed = saved ? difference(await promptsOf(db, revision - 1), await promptsOf(db, revision)) : '';
    printRecord(flags, revised, () => blocks(changed, revisedInWords(revised)));
  });
}

async function warnOfChangesSince(db: Db, base: number | undefined): Promise<void> {
  const newest = await promptsOf(db);
  if (base === undefined || base > newest.revision) return;
  const changed = difference(await promptsOf(db, base), newest);
  if (changed) warn(section(`Changed since revision ${base}`, changed));
}

function difference(before: PromptsView, after: PromptsView): string {
  return blocks(...promptChanges(before, after).map(({ name, lines }) => section(name, lines.join('\n'))));
}
