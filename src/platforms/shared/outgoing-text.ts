import { type Passage, readMarkdown } from '../../intake/markdown/index.ts';
import type { Span } from '../../intake/markdown/syntax.ts';
import { escapeAroundFolds } from './folds.ts';

/** Leaves room for a marker of 2,000 characters and a closing line within 60,000. */
const room = 57_700;
const cutNote = '\n\n*(Cut here: the rest did not fit.)*';
/** Unseen by readers, but a forge no longer recognises what it splits. */
const gap = '\u200B';

/** What a kind of forge makes of text, where forges differ. */
export interface TextRules {
  /** A word that closes or reopens the issue named after it. Global. */
  readonly keyword: RegExp;
  /** What pings or embeds, beside what does on every forge. A gap is put after each match. Global. */
  readonly alsoLive?: RegExp;
  /** Syntax of the forge's own, with which a paragraph's code spans may be elsewhere. */
  readonly movesSpans?: RegExp;
  /** The same for all code in the text. */
  readonly movesBlocks?: RegExp;
  /** The start of a title that makes a pull request a draft. */
  readonly draftTitle?: RegExp;
}

export interface OutgoingText {
  /** Markdown that pings nobody, closes nothing, embeds nothing, leaves nothing open, and fits. */
  readonly safeBody: (text: string) => string;
  /** A description can become a commit message, where a keyword closes an issue even from inside code. */
  readonly safePullBody: (text: string) => string;
  /** A message can ping and close all the same, and stays in the history, so it gets no unseen character. */
  readonly safeCommitMessage: (text: string, repository?: string) => string;
  /** A title becomes a commit's subject. Given `owner/name`, another scope's `@scope/name` is known to be no team. */
  readonly safeTitle: (text: string, repository?: string) => string;
}

export function outgoingText(rules: TextRules): OutgoingText {
  return {
    safeBody: (text) => fitted(text, (part) => escapeMarkdown(part, rules)),
    safePullBody: (text) =>
      fitted(withoutComments(text), (part) => escapeMarkdown(withKeywordsApart(part, rules), rules)),
    safeCommitMessage: (text, repository) => withKeywordsApart(withMentionsApart(text, repository), rules),
    safeTitle(text, repository) {
      let line = cutAt(text.replace(/[\s\p{Cc}]+/gu, ' ').trim(), 1000);
      while (rules.draftTitle?.test(line)) line = line.replace(rules.draftTitle, '').trimStart();
      // Cut first too, since a cut can open a code span.
      const short = line.length > 250 ? `${cutAt(line, 200)}…` : line;
      const title = withKeywordsApart(withMentionsApart(short, repository), rules);
      return title.length > 250 ? `${cutAt(title, 249)}…` : title || 'Untitled';
    },
  };
}

/** Every forge wants the reference right after its keyword, so "fixes issue #12" closes nothing. */
function withKeywordsApart(text: string, { keyword }: TextRules): string {
  const harmless = String.raw`[a-z\d(]|:?\s+https?:(?!\S{0,300}/(?:issues|pulls?)/\d)`;
  const withSpace = new RegExp(
    String.raw`(${keyword.source})(?!${harmless})(?:(:?[ \t]+|(?=[#!&_.-]))|)`,
    'gi',
  );
  return text.replace(withSpace, (_, word: string, space?: string) =>
    space === undefined ? `${word} issue` : `${word}${space || ' '}issue `,
  );
}

/** Code in backticks pings nobody, nor does an address, nor a team of another owner, which is how npm names packages. */
function withMentionsApart(text: string, repository: string | undefined): string {
  if (!text.includes('@')) return text;
  const owner = repository?.split('/')[0]?.toLowerCase();
  const code = codeIn(splitPassages(text, false), {}).filter(({ start, end }) =>
    /^\s*`/.test(text.slice(start, end)),
  );
  return outside(text, code, (prose) =>
    prose.replace(/(?<![a-z\d])@([\w-]+)([./]\w)?/gi, (whole, name: string, after?: string) => {
      const isLive =
        !after || (after.startsWith('/') && (owner ?? name.toLowerCase()) === name.toLowerCase());
      return isLive ? `@ ${whole.slice(1)}` : whole;
    }),
  );
}

/** A template's instructions would otherwise show, since no comment is let through. */
function withoutComments(text: string): string {
  if (!text.includes('<!--')) return text;
  const comments = readMarkdown(text)
    .flatMap(({ block, inlines }) => [block, ...inlines])
    .filter(({ kind, start, end }) => kind === 'html' && /^\s*<!--/.test(text.slice(start, end)));
  return outside(text, comments, String, (html) =>
    html.replace(/<!--[^]*?(-->|$)/g, (whole, end) => (end ? '' : whole)),
  );
}

/** Changes what lies between the spans, which are in order. */
function outside(
  text: string,
  spans: readonly Span[],
  change: (part: string) => string,
  inside: (part: string) => string = String,
): string {
  const parts = spans.map(
    ({ start, end }, index) =>
      change(text.slice(spans[index - 1]?.end ?? 0, start)) + inside(text.slice(start, end)),
  );
  return parts.join('') + change(text.slice(spans.at(-1)?.end ?? 0));
}

function escapeMarkdown(text: string, rules: TextRules): string {
  const markdown = (part: string): string => escapeMentions(withFenceClosed(part), rules);
  if (!/<details/i.test(text)) return markdown(text);
  const passages = splitPassages(text);
  // These reach from one stretch into another.
  const reaches = ({ block }: Passage): boolean =>
    block.kind === 'definition' || (block.kind === 'prose' && rules.movesBlocks?.test(block.source) === true);
  if (passages.some(reaches)) return markdown(text);
  const code = passages
    .flatMap(({ block, inlines }) => [block, ...inlines])
    .filter(({ kind }) => kind === 'code');
  return escapeAroundFolds(text, code, { markdown, prose: (part) => escapeProse(part, rules) });
}

/** Cuts before it defuses, since a cut can turn the end of a code sample into prose. */
function fitted(text: string, escape: (part: string) => string): string {
  const whole = text.replace(/\r\n?/g, '\n').replace(/^\uFEFF+/, '');
  for (let length = room; ;) {
    const part = cutAt(whole, length);
    const body = escape(part === whole ? part : withFenceClosed(part) + cutNote);
    if (body.length <= room) return body;
    length = Math.floor((part.length * room) / body.length) - 100;
  }
}

/** At a line's end if one is near, and never inside a character. */
function cutAt(text: string, length: number): string {
  if (text.length <= length) return text;
  const lineEnd = text.lastIndexOf('\n', length);
  return text
    .slice(0, lineEnd > Math.max(0, length - 500) ? lineEnd : length)
    .replace(/[\uD800-\uDBFF]$/, '');
}

/** HTML and footnotes are never let through, so the text is read as it will be without any. */
function splitPassages(text: string, tables = true): Passage[] {
  return readMarkdown(text, { html: false, footnotes: false, tables });
}

/** A fence in a quote or a list ends with that, and swallows nothing. */
function withFenceClosed(text: string): string {
  const last = splitPassages(text).at(-1)?.block;
  return last?.kind === 'code' && last.depth === 0 && last.openFence ? `${text}\n${last.openFence}` : text;
}

/** Defusing can change what counts as code, so it is repeated until nothing changes. */
function escapeMentions(text: string, rules: TextRules, rounds = 3): string {
  if (escapeProse(text, rules) === text) return text;
  if (rounds === 0) return escapeProse(text, rules);
  const result = outside(text, safeCode(text, rules), (prose) => escapeProse(prose, rules));
  return result === text ? text : escapeMentions(result, rules, rounds - 1);
}

/** GitHub gives up on lists that are nested about 100 deep, and reads on differently from there. */
const deepestTrusted = 32;

/** Code that the forge is sure to show as code: it is code whether or not a table is taken for one. */
function safeCode(text: string, rules: TextRules): Span[] {
  const ends = new Map(codeIn(splitPassages(text, false), rules).map(({ start, end }) => [start, end]));
  return codeIn(splitPassages(text), rules).filter(({ start, end }) => ends.get(start) === end);
}

function codeIn(
  passages: readonly Passage[],
  { movesSpans, movesBlocks }: Pick<TextRules, 'movesSpans' | 'movesBlocks'>,
): Span[] {
  if (passages.some(({ block }) => block.depth > deepestTrusted)) return [];
  if (passages.some(({ block }) => block.kind === 'prose' && movesBlocks?.test(block.source))) return [];
  return passages.flatMap(({ block, inlines, doubtful }): Span[] => {
    if (block.kind !== 'prose') return block.kind === 'code' ? [block] : [];
    // A line that opens HTML or a footnote ends the paragraph, even in the middle of a span.
    const spans = inlines.filter(({ kind }) => kind === 'code');
    // A span that opens first takes in whatever else would have opened inside its line.
    const inSource = spans.map(({ start, end }) => ({ start: start - block.start, end: end - block.start }));
    const around = outside(block.source, inSource, String, (span) => (span.includes('\n') ? span : '`'));
    const mayEndEarly = /\n *(?:<[a-z/!?]|\[\^)/i.test(block.source) || movesSpans?.test(around);
    return doubtful || mayEndEarly ? [] : spans;
  });
}

const live = new RegExp(
  [
    String.raw`(?<![a-z\d])@(?=[\w&\\])`,
    String.raw`&(?:#0{0,8}64|#x0{0,8}40|commat);(?!${gap})`,
    // HTML and comments, but not a link in angle brackets.
    String.raw`<(?=[a-z/!?])(?!https?://[\w./?=&#%:~+-]*>)`,
    // Images, which would make a reader's browser fetch an address, and footnotes, which move text.
    String.raw`!(?=\[)`,
    String.raw`\[(?=\^)`,
  ].join('|'),
  'gi',
);

function escapeProse(text: string, { keyword, alsoLive }: TextRules): string {
  const withLinksIntact = text.replace(/https?:\/\/[\w./@-]+/g, (url) => url.replaceAll('/@', '/%40'));
  const defused = withLinksIntact.replace(live, `$&${gap}`);
  return split(alsoLive ? defused.replace(alsoLive, `$&${gap}`) : defused, keyword);
}

function split(text: string, words: RegExp): string {
  return text.replace(words, (word) => word.slice(0, 1) + gap + word.slice(1));
}
