// Reads the commands that people write in a thread. app/triage/run-command.ts carries them out.
import { isHandle, proseOf } from './mentions.ts';

const names = ['stop', 'retry', 'status', 'approve'] as const;

export interface Command {
  readonly name: (typeof names)[number];
  /** Such as `T-12`. */
  readonly ticket?: string;
  /** The lines after the first. */
  readonly note: string;
}

/** The first line is the mention and one command, with at most a "please", punctuation and a ticket id. */
export function parseCommand(text: string, handles: readonly string[]): Command | undefined {
  const lines = text.split(/\r\n?|\n/);
  const first = lines.findIndex((line) => line.trim() !== '');
  const line = lines[first] ?? '';
  if (/^(?: {4}| {0,3}\t)/.test(line)) return undefined;

  const words = line
    .toLowerCase()
    .split(/(?:[\s,:;!?()*…–—，。：！？]|\.(?![a-z]))+/)
    .filter((word) => !['', '-', 'please'].includes(word));
  const mentions = words.filter((word) => word.startsWith('@') && isHandle(word.slice(1), handles));
  const tickets = words.filter((word) => /^t-\d+$/.test(word));
  const name = names.find((candidate) => words.includes(candidate));
  if (!name || mentions.length !== 1 || tickets.length > 1) return undefined;
  if (words.length !== 2 + tickets.length) return undefined;

  const note = lines.slice(first + 1).join('\n');
  return { name, ...(tickets[0] && { ticket: tickets[0].toUpperCase() }), note: note.trim() };
}

/** The distinct tickets that a message names in prose, in order. */
export function ticketsNamed(text: string): string[] {
  if (!/t-\d/i.test(text)) return [];
  const ids = proseOf(text).match(/(?<![\w/-])t-\d+(?![\w-])/gi) ?? [];
  return [...new Set(ids.map((id) => id.toUpperCase()))];
}
