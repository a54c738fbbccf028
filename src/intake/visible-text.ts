import {
  type Block,
  type Inline,
  normalizeLabel,
  type Passage,
  readMarkdown,
  type Span,
} from './markdown/index.ts';

/** A message without what a person could not see in it, so that a model reads what its readers read. */
export function visibleText(text: string): string {
  const passages = readMarkdown(text);
  const visible = withoutHidden(text, passages);
  if (!passages.some(({ doubtful }) => doubtful)) return visible;
  return withoutHidden(visible, readMarkdown(visible, { cautious: true }));
}

function withoutHidden(text: string, passages: readonly Passage[]): string {
  const references = passages.flatMap(({ inlines }) => inlines).filter((inline) => 'label' in inline);
  const referenced = new Set(references.map(({ label }) => normalizeLabel(label)));
  const footnotes = [...new Set(passages.map(({ block }) => block.footnote))];
  const shown = new Set(footnotes.filter((note) => !note || referenced.delete(normalizeLabel(note.label))));
  const changes = passages.flatMap(({ block, inlines }) =>
    shown.has(block.footnote)
      ? [block, ...inlines].map((part) => changeFor(part, text, referenced))
      : { start: block.start, end: block.end, shown: '' },
  );
  const pieces: string[] = [];
  let position = 0;
  for (const change of changes.filter((one) => one !== undefined).sort((a, b) => a.start - b.start)) {
    pieces.push(withoutInvisibles(text.slice(position, change.start)), change.shown);
    position = change.end;
  }
  pieces.push(withoutInvisibles(text.slice(position)));
  return pieces.join('');
}

/** Code stays as written, but for the characters that can spell whole sentences unseen. */
export function visibleCode(code: string): string {
  return code.replace(hiddenAlphabets, '');
}

export function withoutHiddenHtml(html: string): string {
  return html.replace(hiddenHtml, '');
}

interface Replacement extends Span {
  readonly shown: string;
}

/** Takes each definition's label out of `referenced`, since only the first of a label has any effect. */
function changeFor(part: Block | Inline, text: string, referenced: Set<string>): Replacement | undefined {
  const { start, end } = part;
  const showing = (shown: string, from = start): Replacement => ({
    start: from,
    end,
    shown: withoutInvisibles(shown),
  });
  switch (part.kind) {
    case 'code':
      return { start, end, shown: visibleCode(text.slice(start, end)) };
    case 'html':
      return showing(withoutHiddenHtml(text.slice(start, end)).replace(hiddenAttribute, ''));
    case 'definition':
      return showing(referenced.delete(normalizeLabel(part.label)) ? `[${part.label}]: ${part.address}` : '');
    case 'image':
      return showing('label' in part ? `![][${part.label}]` : `![](${part.address})`);
    case 'link':
      if ('label' in part) return undefined;
      if (part.textEnd === start + 1) return showing('');
      return part.titled ? showing(`](${part.address})`, part.textEnd) : undefined;
    case 'surplus':
      return showing('');
    case 'autolink':
    case 'prose':
      return undefined;
  }
}

/** A chat's `<!channel>` has the form of a declaration, but no room to hide anything in. */
const hiddenHtml = /<!--(?:-?>|[^]*?(?:-->|$))|<(?!!(?:channel|here|everyone)>)[?!][^>]*>?/g;
const hiddenAttribute = /\s(?:alt|title|aria-[a-z]+|data-[a-z-]{1,40})\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+)/gi;

/** Tag characters and the extra variation selectors. */
const hiddenAlphabets = /[\u{E0000}-\u{E0FFF}]/gu;
const invisible = /(?:(?![\t\n\r])[\p{Default_Ignorable_Code_Point}\p{Cc}])+/gu;
/** Emoji and several scripts need one of these after a character to be spelt right. */
const joiner = /^(?:\uFE0F?\u200D|\u200C|\uFE0F)$/;

function withoutInvisibles(text: string): string {
  return text
    .replace(/&#(x[\da-f]{1,6}|\d{1,7});/gi, (entity, digits: string) => {
      const code = Number(`0${digits}`);
      return code <= 0x10ffff && String.fromCodePoint(code).search(invisible) === 0 ? '' : entity;
    })
    .replace(invisible, (run, offset: number, whole: string) =>
      joiner.test(run) && whole.charCodeAt(offset - 1) > 0x7f ? run : '',
    );
}
