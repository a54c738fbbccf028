import { type Revised, revisedInWords } from '../../app/commands/prompts.ts';
import {
  getPrompts,
  listPromptRevisions,
  resetPrompt,
  restorePrompts,
  savePrompt,
} from '../../app/operations/prompts.ts';
import { partNamed, promptChanges, type PromptsView } from '../../app/queries/prompts.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { readTextFile } from '../../config/text-file.ts';
import { oneLine } from '../../domain/markdown.ts';
import { type Call, withSteward } from '../call.ts';
import type { Flags, ListFlags } from '../commands/options.ts';
import { blocks, localTime, section, table } from '../layout.ts';
import { printPages } from '../print-pages.ts';
import { print, printJson, printRecord, warn } from '../terminal.ts';

export async function show(flags: Flags & { revision?: number }, part: string | undefined): Promise<void> {
  const name = part === undefined ? undefined : partNamed(part);
  const { prompts, newest } = await withSteward(flags, async (call) => ({
    prompts: await call(getPrompts, { revision: flags.revision }),
    newest: await call(getPrompts, {}),
  }));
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

export function history(flags: ListFlags): Promise<void> {
  return printPages(flags, (call, page) => call(listPromptRevisions, page), {
    none: 'No revisions.',
    head: ['REVISION', 'SAVED', 'SUMMARY'],
    row: ({ revision, at, summary }) => [String(revision), at ? localTime(at) : '', summary],
  });
}

export async function save(flags: Flags & { base: number }, part: string, file: string): Promise<void> {
  const text = await readTextFile(file);
  if (text === undefined)
    throw new Refusal('invalid', `${file} does not exist. Name the file that holds the new text.`);
  await revise(flags, (call) => call(savePrompt, { part, text, base: flags.base }));
}

export function reset(flags: Flags & { base: number }, part: string): Promise<void> {
  return revise(flags, (call) => call(resetPrompt, { part, base: flags.base }));
}

export function restore(flags: Flags & { base?: number }, revision: number): Promise<void> {
  return revise(flags, (call) => call(restorePrompts, { revision, base: flags.base }));
}

/** Prints what it changed or, for a stale base, what others have changed since. */
function revise(flags: Flags & { base?: number }, command: (call: Call) => Promise<Revised>): Promise<void> {
  return withSteward(flags, async (call) => {
    const revised = await command(call).catch(async (error: unknown) => {
      if (error instanceof Refusal && error.kind === 'conflict') await warnOfChangesSince(call, flags.base);
      throw error;
    });
    const { revision, saved } = revised;
    const changed = saved
      ? difference(await call(getPrompts, { revision: revision - 1 }), await call(getPrompts, { revision }))
      : '';
    printRecord(flags, revised, () => blocks(changed, revisedInWords(revised)));
  });
}

async function warnOfChangesSince(call: Call, base: number | undefined): Promise<void> {
  const newest = await call(getPrompts, {});
  if (base === undefined || base > newest.revision) return;
  const changed = difference(await call(getPrompts, { revision: base }), newest);
  if (changed) warn(section(`Changed since revision ${base}`, changed));
}

function difference(before: PromptsView, after: PromptsView): string {
  return blocks(...promptChanges(before, after).map(({ name, lines }) => section(name, lines.join('\n'))));
}
