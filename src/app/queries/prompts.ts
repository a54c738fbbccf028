import { structuredPatch } from 'diff';
import { oneLine } from '../../domain/markdown.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import { findPrompts, newestPrompts, type PromptRevision, revisionsBefore } from '../../ledger/prompts.ts';
import { isPartName, type PartName, partNames, partText } from '../../prompts/parts.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { Refusal } from './refusal.ts';

export interface RevisionView {
  readonly revision: number;
  readonly summary: string;
  /** Null for revision 0, the defaults. */
  readonly at: string | null;
}

export interface PromptsView extends RevisionView {
  readonly parts: { name: PartName; overridden: boolean; text: string }[];
}

/** The newest revision, unless another is named. */
export async function queryPrompts(db: Db, revision?: number): Promise<PromptsView> {
  const found = revision === undefined ? await newestPrompts(db) : await revisionNamed(db, revision);
  const { parts } = found;
  return {
    ...revisionView(found),
    parts: partNames.map((name) => ({ name, overridden: name in parts, text: partText(parts, name) })),
  };
}

export function promptRevisions(db: Db, page: PageRequest): Promise<Page<RevisionView>> {
  const read = async (before: number, limit: number): Promise<(RevisionView & { position: number })[]> => {
    const stored = await revisionsBefore(db, before, limit);
    const rows = before > 0 ? [...stored, await revisionNamed(db, 0)] : [];
    return rows.map((row) => ({ ...revisionView(row), position: row.revision }));
  };
  return paged(page, read, ({ position, ...view }) => view);
}

export async function revisionNamed(db: Db, revision: number): Promise<PromptRevision> {
  const found = await findPrompts(db, revision);
  if (found) return found;
  throw new Refusal(
    'unknown',
    `There is no prompt revision ${revision}. \`steward prompts history\` lists them.`,
  );
}

export function partNamed(written: string): PartName {
  const name = written.trim().toLowerCase();
  if (isPartName(name)) return name;
  throw new Refusal(
    'invalid',
    `There is no prompt part ${oneLine(written, 60)}. Name one of: ${partNames.join(', ')}.`,
  );
}

function revisionView({ revision, summary, at }: Omit<PromptRevision, 'parts'>): RevisionView {
  return { revision, summary, at: at === null ? null : isoTime(at) };
}

interface PartChange {
  readonly name: PartName;
  /** As in a unified diff: each begins with `+`, `-` or a space, and a line of `…` stands for those left out. */
  readonly lines: string[];
}

/** Comparing takes time by the square of the lines that differ. Past this, one text simply replaces the other. */
const mostEdits = 500;

/** The parts that read differently in `after`. */
export function promptChanges(before: PromptsView, after: PromptsView): PartChange[] {
  return after.parts.flatMap(({ name, text }) => {
    const lines = changedLines(before.parts.find((part) => part.name === name)?.text ?? '', text);
    return lines.length > 0 ? [{ name, lines }] : [];
  });
}

export function changedLines(before: string, after: string): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: mostEdits });
  if (!patch) return [...marked('-', before), ...marked('+', after)];
  return patch.hunks.flatMap(({ lines }, index) => (index > 0 ? ['…', ...lines] : lines));
}

function marked(sign: string, text: string): string[] {
  return text === ''
    ? []
    : text
        .trimEnd()
        .split('\n')
        .map((line) => sign + line);
}
