import type { z } from 'zod';
import { alternativesOf, globFault, isDirectoryName } from '../policy/globs.ts';
import { quoted, refuse, text } from './values.ts';

const asOne =
  'is read as one pattern. Write several as ["one/**", "another/**"], and a ? for such a character in a name.';

/** Patterns that would match nothing, and so guard nothing, without a word. */
const slips: [RegExp, string][] = [
  [/\\/, 'has a backslash. Use forward slashes, such as "deploy/**".'],
  [/^["'`“”„‘’«]|["'`“”»]$/, 'has quotes inside it. Keep one pair, of straight quotes (").'],
  [/[{}]/, 'has a brace without its partner, or around a single choice. Write choices as {one,another}.'],
  [/[;|，、；\n\t]|[*/]\s|\s([*./]|$)|^\s|\.[a-z]\w*\s+\S*\.[a-z]\w*$/, asOne],
  [/\/.*\.[a-z]\w*\s.*\//, asOne],
  // A colon between paths, as in PATH. Those of `[[:digit:]]` are none.
  [/\*:|:\*|\/.*(?<!\[):(?!\]).*\/|\.[a-z]\w*:.*[./]/, asOne],
  // Only inside a plain last name, as in `data/a,b.csv`, is a comma taken for part of that name.
  [/^(?![^,]*\/[\w-]+(,[\w-]+)+(\.\w+|\/|\/\*\*)?$).*,/, asOne],
  [/^[[(][^\])]*[/*][^\])]*[\])]$/, 'has brackets around it. Write a list as ["one/**", "another/**"].'],
  [/^[-–—•]/, 'starts with a dash. An item of a list starts with a plain dash and a space.'],
  [/\*#/, 'runs into a comment. Put a space before the #.'],
  [/[\p{Cf}\p{Cc}]/u, 'has an invisible character, as pasted text often does. Type it again.'],
  [/^\^|\$$/, 'looks like a regular expression. Give a pattern such as "deploy/**".'],
  [
    /^~\/|(^|\/)\.\.(\/|$)|\/\/|\/\.\//,
    'is not a path from the root of the repository, such as "deploy/**".',
  ],
];

export const pathPattern: z.ZodType<string> = text('a pattern, such as "deploy/**"').transform(
  (written, context) => {
    const lift = written.startsWith('!') ? '!' : '';
    const pattern = written.slice(lift.length);
    const fault = globFault(pattern);
    if (fault) return refuse(context, `holds ${quoted(written)}, which ${fault}.`);
    const globs = alternativesOf(pattern) ?? [];
    const [, slip] = slips.find(([shape]) => globs.some((glob) => shape.test(glob))) ?? [];
    if (/\{[^}]*,\s/.test(pattern)) {
      return refuse(context, `holds ${quoted(written)}, which has a space between its choices. Remove it.`);
    }
    if (slip) return refuse(context, `holds ${quoted(written)}, which ${slip}`);
    if (!pattern) return refuse(context, 'holds a ! alone. Follow it with the pattern to lift.');
    if (globs.some(isDirectoryName)) return written;
    // A leading slash says something only before a name that has no other slash.
    const rooted = pattern.replace(/\/$/, '/**').replace(/^\.\//, '/');
    return lift + (globs.every((glob) => /^\.?\/.*\//.test(glob)) ? rooted.slice(1) : rooted);
  },
);
