import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { visibleText } from '../../../src/intake/visible-text.ts';
import { readMarkdown } from '../../../src/intake/markdown/index.ts';
import { githubText } from '../../../src/platforms/github/text.ts';
import { blockMarks, fragments, grown, inlineMarks, runs, shapes, textOf } from './grammar.ts';

const { safeBody } = githubText;

const nodesIn = (node) => [node, ...(node.children ?? []).flatMap(nodesIn)];
const kinds = { inlineCode: 'code', imageReference: 'image', linkReference: 'link', autolink: 'link' };

/** A letter for each character that says what it is part of. Where a span ends in white space or `>` is free. */
function painted(text: string, spans: { kind: string; start: number; end: number }[]) {
  const letters = text.split('').fill('.');
  for (const { kind, start, end } of spans) {
    const name = kinds[kind] ?? kind;
    if (['code', 'html', 'definition', 'image', 'link'].includes(name)) letters.fill(name[0], start, end);
  }
  return letters.map((letter, index) => (/[\s>]/.test(text[index]) ? ' ' : letter)).join('');
}

/** Where micromark and GitHub differ. Steward follows GitHub. */
const disputed = [
  // A third bracket before the end of CDATA.
  /\]\]\]>/,
  // A reference before a label that is not one.
  /\]\[(?!a?\])/,
  // Parentheses left open in an address or title, and a backslash before a title's end.
  /\][(:][^]*\(|\\["')]/,
  // An empty item or a list from 2, within another item or after indented code.
  /(?:[-*.)>][ \t]|>| {4}|\t)[^]*(?:2\)|(?:[-*]|1\.)[ \t]*(?:[\r\n]|$))/,
  // A lone tag that starts a line after a quote or list, and dashes under a definition.
  /[-*.)>][^]*[\r\n][ \t>]*<[a-z/]|\]:[^]*[\r\n][ \t>]*-/,
];
const undisputed = (text: string) => !disputed.some((pattern) => pattern.test(text));

const texts = fc.oneof(
  textOf([...blockMarks, ...inlineMarks, 'a'], 14),
  textOf([...blockMarks, 'a', '`', '<b>', '<!--', '-->'], 14),
  textOf(['[', '![', ']', '](b)', '](b "c")', '[a]', '[]', '\n\n[a]: b\n', '`', '\\', '<b>', 'a', ' '], 14),
);
const nested = shapes.map((shape) => grown(shape, 150));

describe('reading Markdown', () => {
  it('finds code, HTML, links, images and definitions where micromark does', () => {
    const property = fc.property(texts.filter(undisputed), (text) => {
      const ours = readMarkdown(text, { tables: false, footnotes: false });
      const theirs = nodesIn(fromMarkdown(text)).map(({ type, position: { start, end } }) => ({
        kind: type,
        start: start.offset,
        end: end.offset,
      }));
      assert.equal(
        painted(
          text,
          ours.flatMap(({ block, inlines }) => [block, ...inlines]),
        ),
        painted(text, theirs),
      );
    });
    fc.assert(property, runs(1500));
  });

  it('gives blocks in order, with offsets that hold, and never blows a text up in cleaning', () => {
    const property = fc.property(fc.oneof(textOf(fragments, 30), nested), (text) => {
      let position = 0;
      for (const { block, inlines } of readMarkdown(text)) {
        assert.ok(position <= block.start && block.start <= block.end && block.end <= text.length);
        assert.ok(inlines.every(({ start, end }) => block.start <= start && end <= block.end));
        if (block.kind === 'prose') assert.equal(block.source.length, block.end - block.start);
        position = block.end;
      }
      assert.ok(visibleText(text).length <= 1.5 * text.length);
    });
    fc.assert(property, runs(1500));
  });

  it('never lets a comment or alt text through, whatever stands around it', () => {
    const around = fc.oneof(textOf(fragments, 8), nested);
    const hidden = fc.constantFrom('<!-- a LEAK -->', '![a LEAK](b)');
    const property = fc.property(around, hidden, around, (before, middle, after) => {
      const text = before + middle + after;
      fc.pre(undisputed(text) && !/\||\[\^|\0/.test(text));
      const isHidden = ({ type, value, alt }) =>
        (type === 'html' && value === middle) || alt?.includes('LEAK');
      if (nodesIn(fromMarkdown(text)).some(isHidden)) assert.doesNotMatch(visibleText(text), /LEAK/);
    });
    fc.assert(property, runs(300));
  });

  it('never lets a mention, an image or HTML out, whatever stands around it', () => {
    const around = fc.oneof(textOf(fragments, 8), nested);
    const property = fc.property(around, around, (before, after) => {
      const text = `${before} @owner ![a](b) <b> ${after}`;
      fc.pre(undisputed(text));
      for (const { type, value } of nodesIn(fromMarkdown(safeBody(text)))) {
        assert.ok(!['html', 'image', 'imageReference'].includes(type), type);
        if (type === 'text') assert.doesNotMatch(value, /@owner/);
      }
    });
    fc.assert(property, runs(300));
  });
});
