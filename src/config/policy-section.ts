import { z } from 'zod';
import { allowedForms, readAllowEntry, readBot } from '../platforms/conventions.ts';
import { workflowFiles } from '../platforms/github/conventions.ts';
import { expandAlternatives, globFault, isDirectoryName } from '../policy/globs.ts';
import { defaultAdmission, type Policy } from '../policy/policy.ts';
import { byChat } from './chat-sections.ts';
import { count, flag, list, oneOf, parsed, quoted, refuse, section, set, text } from './values.ts';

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
    const globs = expandAlternatives(pattern) ?? [];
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

const labelPattern = text('a label or a pattern, such as bug or "area/*"').transform((written, context) => {
  const fault = globFault(written);
  if (fault) return refuse(context, `holds ${quoted(written)}, which ${fault}.`);
  return expandAlternatives(written)?.some((glob) => /[,，、]/.test(glob))
    ? refuse(
        context,
        `holds ${quoted(written)}, which is read as one label. Write several as [bug, "area/*"], and a * for a comma in a name.`,
      )
    : written;
});

/** With a space after its colon, YAML reads `team: acme/core` as a section. */
function unspaced(input: unknown): unknown {
  const [entry, ...others] = Object.entries(z.record(z.string(), z.string()).safeParse(input).data ?? {});
  return entry && others.length === 0 ? entry.join(':') : input;
}

const allowed = z.preprocess(
  unspaced,
  text(allowedForms).transform((written, context) => {
    const read = readAllowEntry(written);
    return 'entry' in read ? read.entry : refuse(context, `cannot hold ${quoted(written)}. ${read.fix}`);
  }),
);

const bot = parsed("each bot's login, as in [dependabot, renovate]", readBot);

const admissionRow = section({
  allowedUnaddressed: oneOf('ignore', 'inferred').default(defaultAdmission.allowedUnaddressed),
  othersAddressed: oneOf('ignore', 'inferred', 'explicit').default(defaultAdmission.othersAddressed),
  othersUnaddressed: oneOf('ignore', 'inferred').default(defaultAdmission.othersUnaddressed),
});

const rules = list(
  section({
    id: text('a short name for the rule, such as typos'),
    instruction: text('what Steward may take on under this rule').normalize(),
    enabled: flag.default(true),
  }),
).superRefine((all, context) => {
  const seen = new Set<string>();
  for (const [index, { id }] of all.entries()) {
    if (seen.has(id.toLowerCase())) {
      refuse(context, `${quoted(id)} names two rules. Give each its own id.`, [index, 'id']);
    }
    seen.add(id.toLowerCase());
  }
});

// An unset list of `bases`, `labels` or `generated` is left out, as is the usual `planFirst`, so that the stored
// policy is the same after an upgrade.
export const policySection: z.ZodType<Policy> = section({
  allow: set(allowed, 'List who may ask, such as [your-login].'),
  bots: set(bot).default([]),
  mode: oneOf('off', 'observe', 'auto').default('observe'),
  wake: oneOf('allowed', 'anyone').default('allowed'),
  admission: section({
    issues: admissionRow,
    pullRequests: admissionRow,
    comments: admissionRow,
    feishu: byChat('feishu', admissionRow, 'a row'),
    slack: byChat('slack', admissionRow, 'a row'),
    ci: oneOf('ignore', 'inferred').default('ignore'),
  }).transform(({ ci, feishu, slack, ...messages }) => ({
    messages: { ...messages, ...feishu, ...slack },
    ci,
  })),
  rules: rules.default([]),
  bases: set(pathPattern).optional(),
  labels: set(labelPattern).optional(),
  planFirst: oneOf('asked', 'inferred', 'always').default('asked'),
  limits: section({
    protectedPaths: list(pathPattern)
      // The last pattern that matches decides, so a repeat counts where there are exceptions.
      .transform((all) => (all.some((pattern) => pattern.startsWith('!')) ? all : [...new Set(all)]))
      .default([...workflowFiles]),
    generated: set(pathPattern).optional(),
    maxFiles: count(1).default(100),
    maxLines: count(1).default(2000),
  }).transform(({ generated, ...limits }) => ({ ...limits, ...(generated && { generated }) })),
  merge: section({
    auto: flag.default(false),
    approvals: count(0).default(1),
    maxLines: count(1).default(200),
  }),
}).transform(({ labels, bases, planFirst, ...policy }) => ({
  ...policy,
  ...(bases && { bases }),
  ...(labels && { labels }),
  ...(planFirst !== 'asked' && { planFirst }),
}));
