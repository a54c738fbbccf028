import { output, paragraphs, stretch } from './markup.ts';

const answerLimit = 16_000;
const lineLimit = 1000;

/**
 * What a tool found in the repository, as far as one answer holds it. `goOn` says how to get the rest, given how many
 * lines were shown.
 */
export function codeLines(
  { lines, isCut }: { readonly lines: readonly string[]; readonly isCut: boolean },
  goOn: (shown: number) => string,
): string {
  const shown: string[] = [];
  let left = answerLimit;
  for (const line of lines) {
    const short = line.length > lineLimit ? `${stretch(line, 0, lineLimit)} [line cut]` : line;
    left -= short.length + 1;
    if (left < 0) break;
    shown.push(short);
  }
  return paragraphs(
    shown.length > 0 ? output(shown.join('\n'), answerLimit) : 'There is nothing.',
    shown.length < lines.length ? `More follows. ${goOn(shown.length)}` : '',
    isCut && shown.length === lines.length ? 'The rest is too far in to be read.' : '',
  );
}
