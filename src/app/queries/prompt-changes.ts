import { structuredPatch } from 'diff';
import type { PartName } from '../../prompts/parts.ts';
import type { PromptsView } from './prompts.ts';

export interface PartChange {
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
