// Reads the commands that people write in a thread. app/triage/run-command.ts carries them out.
import { distance } from 'fastest-levenshtein';
import { planNamedIn } from '../domain/approval-words.ts';
import { isHandle, proseOnly } from './mentions.ts';

const names = ['stop', 'retry', 'status', 'approve', 'help'] as const;
type CommandName = (typeof names)[number];

export interface Command {
  readonly name: CommandName;
  /** Such as `T-12`. */
  readonly ticket?: string;
  /** The number of the plan that an `approve` names. */
  readonly plan?: number;
  /** The lines after the first. */
  readonly note: string;
  /** Why it may not be meant, and so is not to be carried out. */
  readonly doubt?: 'misspelt' | 'quoted' | 'negated' | 'questioned' | 'unaddressed';
}

const longestLine = 300;
const separators = /(?:[\s,:;!?()*…–—，。：！？]|\.(?![a-z])|\p{Extended_Pictographic}|\p{Emoji_Modifier})+/u;
const quoteMarks = /["`“”„‘«»「」~>]|(?<![a-z])['’]|['’](?![a-z])/g;
const courtesies = ['', '-', 'please', 'pls', 'plz', 'thanks', 'thx'];
const signsOfRefusal = /[👎❌❎✖🚫⛔🛑🙅]/u;
const negations = "not no never don't dont can't cannot won't".split(' ');
const besideNegation = 'do i we it this that is yet the plan'.split(' ');
/** Words that add nothing to a command. With any other it is an ordinary message. */
const padding: Partial<Record<CommandName, readonly string[]>> = {
  approve: 'i we it this that the your plan yes ok okay lgtm looks good go ahead +1'.split(' '),
  help: ['me'],
};

/** The first line is the mention and one command, with at most courtesies, punctuation and a ticket id. */
export function parseCommand(text: string, handles: readonly string[]): Command | undefined {
  const { quote, own } = splitOpeningQuote(text);
  const command = ownCommand(own, handles);
  // Whoever answers a plan's notice means that plan, even if a newer one is posted.
  const plan = command?.name === 'approve' ? planNamedIn(quote) : undefined;
  return command && plan ? { plan, ...command } : command;
}

function ownCommand(text: string, handles: readonly string[]): Command | undefined {
  const [first, rest] = splitFirstLine(text);
  if (/^(?: {4}| {0,3}\t)/.test(first) || first.length > longestLine) return undefined;
  const opening = commandWords(first.replace(quoteMarks, (mark) => (mark === '`' ? mark : ' ')));
  const mentions = opening.filter((word) => isMention(word, handles));
  if (mentions.length !== 1 || /^\s*>/.test(first)) return undefined;
  if (opening.length > 1) return commandIn(first, rest, handles);
  // The mention stands alone, so the command may be all the rest.
  const [second, more] = splitFirstLine(rest);
  return more.trim() === '' ? commandIn(second.replace(/^(?: {4}|\t)/, '> '), '', handles) : undefined;
}

/** A whole message that would be an `approve`, but that its mention is missing, or is in a quote or in code. */
export function parseUnaddressedApproval(text: string, handles: readonly string[]): Command | undefined {
  const command = commandIn(text, '', handles);
  return command?.name === 'approve' && command.doubt !== 'negated'
    ? { ...command, doubt: 'unaddressed' }
    : undefined;
}

export const isMention = (word: string, handles: readonly string[]): boolean =>
  word.startsWith('@') && isHandle(word.slice(1), handles);

/** A forge's "quote reply" puts what is answered above the answer. */
export function splitOpeningQuote(text: string): { quote: string; own: string } {
  const lines = text.split(/\r\n?|\n/);
  const own = lines.findIndex((line) => line.trim() !== '' && !/^ {0,3}>/.test(line));
  const start = own > 0 && lines[own - 1]?.trim() === '' ? own : 0;
  return { quote: lines.slice(0, start).join('\n'), own: lines.slice(start).join('\n') };
}

/** The first line that is not blank, and all after it. */
function splitFirstLine(text: string): [string, string] {
  const lines = text.split(/\r\n?|\n/);
  const first = lines.findIndex((line) => line.trim() !== '');
  return [lines[first] ?? '', lines.slice(first + 1).join('\n')];
}

export function commandWords(line: string): string[] {
  return line
    .toLowerCase()
    .replace(/[\p{Cf}\uFE0F]/gu, '')
    .replaceAll('’', "'")
    .replace(/\bthank you\b/g, ' ')
    .split(separators)
    .filter((word) => !courtesies.includes(word));
}

function commandIn(line: string, rest: string, handles: readonly string[]): Command | undefined {
  if (line.length > longestLine) return undefined;
  const unquoted = line.toLowerCase().replace(quoteMarks, ' ');
  const [numbered, plan] = /\bplan +#?(\d{1,6})\b/.exec(unquoted) ?? [];
  // "No, stop" refuses the work, and not the command.
  const said = unquoted.replace(/\bno[,.!]+(?=.*\bstop\b)/, ' ');
  const all = commandWords(numbered ? said.replace(numbered, ' ') : said)
    .filter((word) => !isMention(word, handles))
    .map((word) => word.replace(/^[/\\_-]+|_+$/g, ''));
  const tickets = all.filter((word) => /^t-\d+$/.test(word));
  const meant = matchCommand(all.filter((word) => !tickets.includes(word)));
  if (!meant || tickets.length > 1 || (plan && meant.name !== 'approve')) return undefined;

  const { name } = meant;
  const note = rest.trim();
  const changesNothing = name === 'status' || name === 'help';
  const isQuoted = !changesNothing && unquoted !== line.toLowerCase();
  const isQuestioned = name === 'approve' && /[?？]/.test(line);
  const ofWords = name === 'approve' && signsOfRefusal.test(line) ? 'negated' : meant.doubt;
  const doubt = ofWords ?? (isQuoted ? 'quoted' : isQuestioned ? 'questioned' : undefined);
  // Further lines say what help is wanted, what is to change instead, or that a word such as "helm" is no slip.
  const isMessage = name === 'help' || doubt === 'negated' || (doubt === 'misspelt' && name !== 'approve');
  if (note !== '' && isMessage) return undefined;
  return {
    name,
    ...(tickets[0] && { ticket: tickets[0].toUpperCase() }),
    ...(plan && { plan: Number(plan) }),
    note,
    ...(doubt && { doubt }),
  };
}

function matchCommand(words: readonly string[]): Pick<Command, 'name' | 'doubt'> | undefined {
  const isNegated = words.some((word) => negations.includes(word));
  const skipped = isNegated ? [...negations, ...besideNegation] : [];
  for (const name of names) {
    const [word, ...others] = words.filter(
      (each) => !skipped.includes(each) && !padding[name]?.includes(each),
    );
    if (word === undefined || others.length > 0) continue;
    if (name === 'approve' && /^(?:dis|un)-?approved?$/.test(word)) return { name, doubt: 'negated' };
    const isExact = word === name || (name === 'approve' && word === 'approved');
    if (!isExact && !isTypoFor(name, word)) continue;
    return isNegated ? { name, doubt: 'negated' } : isExact ? { name } : { name, doubt: 'misspelt' };
  }
  return undefined;
}

/** One wrong letter, two that are swapped or, in a long word that starts right, two wrong ones. */
function isTypoFor(name: string, word: string): boolean {
  const edits = distance(name, word);
  const letters = (text: string): string => Array.from(text).sort().join('');
  return (
    edits === 1 ||
    (edits === 2 && (letters(name) === letters(word) || (name.length > 6 && word.startsWith(name.charAt(0)))))
  );
}

/** The distinct tickets that a message names in prose, in order. */
export function ticketsNamed(text: string): string[] {
  if (!/t-\d/i.test(text)) return [];
  const ids = proseOnly(text).match(/(?<![\w/-])t-\d+(?![\w-])/gi) ?? [];
  return [...new Set(ids.map((id) => id.toUpperCase()))];
}
