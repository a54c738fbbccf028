// Reads the commands about notes. app/memory/in-thread.ts carries them out.
import { distance } from 'fastest-levenshtein';
import { proposalNamedIn } from '../domain/memory-words.ts';
import { memoryId, memoryLimits, memoryNumber } from '../domain/memory.ts';
import { isMention, parseCommand, splitOpeningQuote, commandWords } from './commands.ts';
import { readMarkdown } from './markdown/index.ts';
import { isHandle } from './mentions.ts';

/** `repository` is as it was written, for a chat's thread that has none yet. */
export type MemoryCommand = { readonly repository?: string } & (
  | { readonly name: 'remember'; readonly text: string }
  | { readonly name: 'memories'; readonly isMisspelt?: true }
  | { readonly name: 'forget' | 'approve'; readonly ids: readonly string[] }
);

const longestLine = 500;
const repositoryName = String.raw`(?:[a-z]{1,10}:)?[\w.-]{1,100}/[\w.-]{1,100}`;
const gap = String.raw`[\s\p{Cf}]{0,20}`;
const remember = new RegExp(
  String.raw`@([\w.-]{1,100}(?:\[bot\])?)(?![\w-])[,:，：]?${gap}(?:(?:please|pls),?${gap})?(\*{0,2})/?remember` +
    String.raw`(?: (?:in|for) \x60?(${repositoryName})\x60?)?(?:\2 ?[:：]|[:：]\2)`,
  'giu',
);

export function parseMemoryCommand(text: string, handles: readonly string[]): MemoryCommand | undefined {
  const { quote, own } = splitOpeningQuote(text);
  const said = own.replace(/^\s*\n/, '');
  if (/^(?: {4}| {0,3}\t)/.test(said)) return undefined;
  const note = rememberIn(said, handles);
  if (note && /^[\s\p{Cf}]*(?:please,? )?$/iu.test(said.slice(0, note.start))) {
    const { repository, end } = note;
    return { name: 'remember', text: said.slice(end).trim(), ...(repository && { repository }) };
  }
  // Whoever answers a proposal with a bare `approve` means that, and no plan.
  const quoted = proposalNamedIn(quote);
  const bare = quoted === undefined ? undefined : parseCommand(own, handles);
  if (quoted && bare?.name === 'approve' && !bare.doubt && !bare.plan && !bare.ticket)
    return { name: 'approve', ids: [quoted] };
  return commandOfWords(said, handles) ?? commandOfWords(said.split('\n', 1).join(), handles);
}

function rememberIn(
  text: string,
  handles: readonly string[],
): { start: number; end: number; repository: string | undefined } | undefined {
  for (const { 0: whole, 1: name = '', 3: repository, index } of text.matchAll(remember))
    if (isHandle(name, handles)) return { start: index, end: index + whole.length, repository };
  return undefined;
}

/** All but the mention, courtesies and punctuation must belong to the command. */
function commandOfWords(line: string, handles: readonly string[]): MemoryCommand | undefined {
  if (line.length > longestLine || /^\s*>/.test(line)) return undefined;
  const named = new RegExp(String.raw` (?:(?:in|for|of) )?\x60?(${repositoryName})\x60?`, 'i').exec(line);
  const all = commandWords((named ? line.replace(named[0], ' ') : line).replace(/`(m-\d+)`/gi, '$1'));
  const [verb = '', ...rest] = all.filter((word) => !isMention(word, handles));
  if (all.length !== rest.length + 2) return undefined;
  const name = verb.replace(/^\//, '');
  const repository = named?.[1] ? { repository: named[1].replace(/\.$/, '') } : {};

  if (rest.length === 0 && name === 'memories') return { name, ...repository };
  if (rest.length === 0 && (name === 'memory' || distance(name, 'memories') <= 2))
    return { name: 'memories', isMisspelt: true };
  const numbers = rest.filter((word) => !['note', 'notes', 'and'].includes(word)).map(memoryNumber);
  const ids = [...new Set(numbers.flatMap((number) => (number ? memoryId(number) : [])))];
  if (ids.length === 0 || ids.length > memoryLimits.count || numbers.includes(undefined)) return undefined;
  if (/[?？👎❌]/u.test(line)) return undefined;
  if (name === 'forget') return { name, ids, ...repository };
  return /^approved?$/.test(name) && ids.length === 1 ? { name: 'approve', ids } : undefined;
}

/** Outlook and its like put the mail that is answered below a header, with no `>`. The labels are in any language. */
const mailHeader =
  /^[*\p{L}]{1,20} ?[:：].{0,200}@[\w-]{1,63}\.\w.{0,200}(?:\n[*\p{L}][*\p{L} ]{0,20}[:：].*){3}/mu;

export function holdsQuote(note: string): boolean {
  return readMarkdown(note).some(({ block }) => {
    const text = note.slice(block.start, block.end);
    return (
      block.quoted ||
      (block.kind !== 'code' && (/<blockquote/i.test(text.replace(/`[^`]*`/g, '')) || mailHeader.test(text)))
    );
  });
}

/** Where the words of a `remember:` start, wherever in a text that stands. */
export const noteStartIn = (text: string, handles: readonly string[]): number | undefined =>
  rememberIn(text, handles)?.end;
