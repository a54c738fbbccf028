import { oneLine } from '../../domain/markdown.ts';
import { resetPrompt, restorePrompts, savePrompt } from '../../service/operator/prompts.ts';
import { partNamed, promptRevisions, promptsOf, type PromptsView } from '../../service/queries/prompts.ts';
import { Refusal } from '../../service/queries/refusal.ts';
import { readTextFile } from '../../service/settings/text-file.ts';
import { type Flags, type ListFlags, pageOf } from '../commands/options.ts';
import { blocks, localTime, table } from '../layout.ts';
import { printList } from '../listing.ts';
import { runningOrNot } from '../operating.ts';
import { reading } from '../reading.ts';
import { print, printJson, printRecord, warn } from '../terminal.ts';

export async function show(flags: Flags & { revision?: number }, part: string | undefined): Promise<void> {
  const name = part === undefined ? undefined : partNamed(part);
  const prompts = await reading(flags, (db) => promptsOf(db, flags.revision));
  const chosen = prompts.parts.find((known) => known.name === name);
  if (!chosen) return printRecord(flags, prompts, overview);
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
  printList(flags, await reading(flags, (db) => promptRevisions(db, pageOf(flags))), {
    none: 'No revisions.',
    head: ['REVISION', 'SAVED', 'SUMMARY'],
    row: ({ revision, at, summary }) => [String(revision), at ? localTime(at) : '', summary],
  });
}

export async function save(flags: Flags & { base: number }, part: string, file: string): Promise<void> {
  const text = await readTextFile(file);
  if (text === undefined)
    throw new Refusal('invalid', `${file} does not exist. Name the file that holds the new text.`);
  announce(flags, await runningOrNot(flags, (as) => savePrompt(as, part, text, flags.base)));
}

export async function reset(flags: Flags & { base: number }, part: string): Promise<void> {
  announce(flags, await runningOrNot(flags, (as) => resetPrompt(as, part, flags.base)));
}

export async function restore(flags: Flags & { base?: number }, revision: number): Promise<void> {
  announce(flags, await runningOrNot(flags, (as) => restorePrompts(as, revision, flags.base)));
}

function announce(flags: Flags, revision: number): void {
  printRecord(flags, { revision }, () => `Saved as revision ${revision}. The next Eval or turn uses it.`);
}
