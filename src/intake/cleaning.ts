import type { Nodes } from 'mdast';
import { markdownNodes, spanOf } from './markdown.ts';

/** A message without what a person could not see in it, so that a model reads what its readers read. */
export function visibleText(text: string): string {
  const nodes = markdownNodes(text);
  const referenced = new Set(nodes.flatMap((node) => (isReference(node) ? [node.identifier] : [])));
  const pieces: string[] = [];
  let position = 0;
  for (const change of nodes.flatMap((node) => changeFor(node, text, referenced) ?? []).sort(byStart)) {
    if (change.start < position) continue;
    pieces.push(withoutInvisibles(text.slice(position, change.start)), change.shown);
    position = change.end;
  }
  pieces.push(withoutInvisibles(text.slice(position)));
  return pieces.join('');
}

interface Change {
  readonly start: number;
  readonly end: number;
  readonly shown: string;
}

/** Takes each definition's label out of `referenced`, since only the first of a label has any effect. */
function changeFor(node: Nodes, text: string, referenced: Set<string>): Change | undefined {
  const { start, end } = spanOf(node);
  const source = text.slice(start, end);
  const showing = (shown: string): Change => ({ start, end, shown: withoutInvisibles(shown) });
  switch (node.type) {
    case 'code':
    case 'inlineCode':
      return { start, end, shown: source.replace(hiddenAlphabets, '') };
    case 'html':
      return showing(source.replace(hiddenHtml, '').replace(hiddenAttribute, ''));
    case 'definition':
      return showing(referenced.delete(node.identifier) ? `[${node.label}]: ${node.url}` : '');
    case 'image':
      return showing(`![](${node.url})`);
    case 'imageReference':
      return showing(`![][${node.label}]`);
    case 'link': {
      const last = node.children.at(-1);
      if (!last) return showing('');
      return node.title ? { ...showing(`](${node.url})`), start: spanOf(last).end } : undefined;
    }
    default:
      return undefined;
  }
}

function isReference(node: Nodes): node is Extract<Nodes, { type: 'linkReference' | 'imageReference' }> {
  return node.type === 'linkReference' || node.type === 'imageReference';
}

function byStart(a: Change, b: Change): number {
  return a.start - b.start;
}

const hiddenHtml = /<!--(?:-?>|[^]*?(?:-->|$))|<[?!][^>]*>?/g;
const hiddenAttribute = /\s(?:alt|title|aria-[a-z]+|data-[a-z-]{1,40})\s?=\s?(?:"[^"]*"|'[^']*'|[^\s>]+)/gi;

/** Tag characters and the extra variation selectors can spell whole sentences, so even code loses them. */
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
