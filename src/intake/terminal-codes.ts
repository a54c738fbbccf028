import { stripVTControlCharacters } from 'node:util';

// eslint-disable-next-line no-control-regex -- these are the characters that start a code
const possibleCode = /[\x1b\x9b](?:[^\x1b\x9b]|\x1b\\){0,255}/g;

/** Without colours and other codes. Node takes quadratic time on an endless code, so it gets a bounded stretch. */
export function withoutTerminalCodes(text: string): string {
  return text.replace(possibleCode, (stretch) => stripVTControlCharacters(stretch));
}
