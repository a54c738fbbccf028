import { styleText } from 'node:util';
import { printable } from '../src/cli/terminal.ts';

type Style = Parameters<typeof styleText>[0];

function write(text: string, indent: string, style?: Style) {
  const indented = printable(text).replace(/^(?=.)/gm, indent);
  console.log(style && process.stdout.hasColors?.() ? styleText(style, indented) : indented);
}

let steps = 0;

export function say(text: string) {
  write(text, '');
}

export function step(text: string) {
  write(`\n${++steps}. ${text}`, '', 'bold');
}

export function detail(text: string) {
  write(text, '   ', 'dim');
}

/** A message as GitHub would show it, so without the comment that holds a reply's key. */
export function quote(heading: string, body: string) {
  write(heading, '   ', 'cyan');
  write(
    body
      .replace(/<!--.*?-->/gs, '')
      .trim()
      .replace(/\n+/g, '\n'),
    '   │ ',
  );
}
