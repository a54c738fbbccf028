import { z } from 'zod';

const path = z.string().max(1000);
const line = z.number().int().min(1).optional();

/** What the direct router has in place of a checkout. Paths are literal, from the root of the default branch. */
export const codeTools = {
  list: { description: 'Lists a directory.', input: z.object({ path: path.optional() }) },
  view: {
    description: 'Shows a file, or a range of its lines.',
    input: z.object({ path, from: line, to: line }),
  },
  grep: {
    description: 'Finds paths and lines that hold a text, in any case. No regex or glob.',
    input: z.object({ text: z.string().min(1).max(1000), path: path.optional() }),
  },
  history: { description: 'Lists the newest commits.', input: z.object({ path: path.optional() }) },
};
