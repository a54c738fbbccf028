import fc from 'fast-check';

/** `npm run fuzz` multiplies every number of runs, and takes a new seed. `FUZZ_SEED` repeats one. */
const scale = Number(process.env.FUZZ_RUNS ?? 1);
export const seed = Number(process.env.FUZZ_SEED ?? (scale > 1 ? Date.now() % 1e9 : 1));
export const runs = (numRuns: number) => ({ seed, numRuns: numRuns * scale });

export const blockMarks = [
  ...[
    '\n',
    '\n',
    '\n\n',
    '\r\n',
    '\r',
    ' ',
    '  ',
    '    ',
    '\t',
    '>',
    '> ',
    '- ',
    '-',
    '* ',
    '1. ',
    '2) ',
    '# ',
  ],
  ...['```', '~~~', '````', '---', '===', '[a]: b', '[a]:', '[c]: <d> "e"', '|', '-|-', '[^a]: '],
];
export const inlineMarks = [
  ...[
    '[',
    '![',
    ']',
    '](',
    '(',
    ')',
    '](b)',
    '][',
    '[a]',
    '[]',
    ' "',
    '"',
    "'",
    '\\',
    '`',
    '``',
    '*',
    '_',
    '!',
  ],
  ...[
    '<',
    '<!--',
    '-->',
    '<?',
    '?>',
    '<![CDATA[',
    ']]>',
    '<!A',
    '<a',
    '<a b="',
    ' c=',
    ' alt=',
    '</a>',
    '<b>',
  ],
  ...[
    '<div>',
    '<pre>',
    '</pre>',
    '<code>',
    '<ab:',
    '<a@b.c>',
    '&',
    '&#',
    '&#64;',
    '&amp;',
    ';',
    ':',
    '/',
    '.',
  ],
];
export const words = [
  ...[
    'a',
    'b c',
    '1',
    '@',
    '@a',
    '@steward',
    'stop',
    'T-1',
    '#',
    '#1',
    'a/b',
    'fixes',
    'fix_',
    'sk-',
    'ref ',
  ],
  ...['https://', 'https://a.b/', 'www.', 'xn--', '://', '<at', '@_user_1', '##[error]', '2027-01-01T0'],
];
export const unicode = [
  ...['\u200B', '\u200D', '\uFE0F', '\uFEFF', '\u00A0', '\u2028', '\u202E', '\u0301', '\u0316', '\u{E0041}'],
  ...['😀', '🇩🇪', '中', 'ß', 'İ', '\uD83D', '\0', '\x1b', '\x1b[', '\x1b]', '\x9b', '\x07', ';#'],
];
export const fragments = [...blockMarks, ...inlineMarks, ...words, ...unicode];

export const textOf = (pieces: readonly string[], maxLength: number, minLength = 0) =>
  fc.array(fc.constantFrom(...pieces), { minLength, maxLength, size: 'max' }).map((all) => all.join(''));

/** A text of any size: `opener` and `closer` are repeated equally often, which nests them. */
export interface Shape {
  before?: string;
  opener: string;
  middle?: string;
  closer?: string;
  after?: string;
}

export function grown({ before = '', opener, middle = '', closer = '', after = '' }: Shape, size: number) {
  const times = Math.floor((size - (before + middle + after).length) / (opener + closer).length);
  return before + opener.repeat(times) + middle + closer.repeat(times) + after;
}

export const shapes: fc.Arbitrary<Shape> = fc.record({
  before: textOf(fragments, 2),
  opener: textOf(fragments, 4, 1),
  middle: textOf(fragments, 2),
  closer: textOf(fragments, 3),
  after: textOf(fragments, 2),
});
