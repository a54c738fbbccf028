import { z } from 'zod';
import { branchName, type Conventions, ticketOfBranch } from '../domain/conventions.ts';
import { flag, parsed, quoted, refuse, scalarAsText, section, set, text } from './values.ts';

const example = '"steward/{ticket}-{slug}"';
const longestPattern = 100;
/** Each is a request of its own, and a forge takes few more. */
const mostReviewers = 15;

function patternFault(pattern: string): string | undefined {
  const literal = pattern.replace(/\{(?:ticket|slug)\}/g, 'x');
  if (/[{}]/.test(literal)) return 'The only placeholders are {ticket} and {slug}.';
  if (!/^\w[\w./-]*$/.test(literal) || /\.lock\/|^refs\//.test(literal) || pattern.length > longestPattern)
    return `Use up to ${longestPattern} letters, digits and - _ . /, as git allows them in a branch's name.`;
  const branch = branchName(pattern, 'T-907', '1 title', 'abcd');
  return ticketOfBranch({ branch, fork: false }, 'abcd') === 'T-907'
    ? undefined
    : "The ticket's id could not be read back from it. Set {ticket} off with - or /.";
}

const branch = text(`a pattern in quotes, such as ${example}`).transform((written, context) => {
  const fault = patternFault(written);
  return fault ? refuse(context, `cannot be ${quoted(written)}. ${fault}`) : written;
});

const reviewer = scalarAsText(
  parsed('a login, or a team as org/team', (written) =>
    /^(?:@|team:)?([\w.-]+(?:\/[\w.-]+|\[bot\])?)$/.exec(written.toLowerCase())?.at(1),
  ),
);

/** Only what is written, so that a repository's own file can fill in the rest. */
export const conventionsSection: z.ZodType<Partial<Conventions>> = section({
  branch: branch.optional(),
  draft: flag.optional(),
  reviewers: set(reviewer)
    .refine((all) => all.length <= mostReviewers, `has more than ${mostReviewers} entries. Name a team.`)
    .optional(),
  labels: set(scalarAsText(text("a label's name"))).optional(),
  signOff: flag.optional(),
}).transform((written) =>
  Object.fromEntries(Object.entries(written).filter(([, value]: [string, unknown]) => value !== undefined)),
);
