import { oneLine } from '../domain/markdown.ts';
import { pictureLimits, type PictureLink } from '../domain/picture.ts';
import { withoutHiddenHtml } from './visible-text.ts';
import { type Block, type Inline, normalizeLabel, readMarkdown } from './markdown/index.ts';

const longestAddress = 1000;

/** The pictures that a reader of this Markdown sees, in order. Code and comments hold none. */
export function picturesIn(text: string): PictureLink[] {
  if (!/!\[|<img/i.test(text)) return [];
  const parts = readMarkdown(text).flatMap(({ block, inlines }): (Block | Inline)[] => [block, ...inlines]);
  // The first definition of a label counts.
  const defined = new Map(
    parts
      .toReversed()
      .flatMap((part) => (part.kind === 'definition' ? [[normalizeLabel(part.label), part.address]] : [])),
  );
  return parts
    .flatMap((part): PictureLink[] => {
      if (part.kind === 'html') return imageTagsIn(text.slice(part.start, part.end));
      if (part.kind !== 'image') return [];
      const address = 'label' in part ? defined.get(normalizeLabel(part.label)) : part.address;
      const alt = text.slice(part.start + '!['.length, part.textEnd);
      return [{ address: address?.replace(/^<|>$/g, '') ?? '', alt }];
    })
    .filter(({ address }) => address !== '' && address.length <= longestAddress)
    .slice(0, pictureLimits.listed)
    .map(({ address, alt }) => ({ address, alt: oneLine(alt, pictureLimits.altLength) }));
}

/** GitHub and Gitea both write a pasted screenshot as a tag. */
function imageTagsIn(html: string): PictureLink[] {
  return [...withoutHiddenHtml(html).matchAll(/<img\s[^<>]*>/gi)].map(([tag]) => ({
    address: attribute(tag, 'src'),
    alt: attribute(tag, 'alt'),
  }));
}

function attribute(tag: string, name: string): string {
  const [, ...values] = new RegExp(`\\s${name} ?= ?(?:"([^"]*)"|'([^']*)'|([^\\s>]+))`, 'i').exec(tag) ?? [];
  return values.join('');
}
