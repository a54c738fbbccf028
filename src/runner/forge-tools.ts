import { z } from 'zod';

const text = (limit: number): z.ZodString => z.string().trim().min(1).max(limit);
const labels = z.array(text(100)).max(10);

export const searchTool = {
  description: 'Finds issues and pull requests that hold all the words.',
  input: z.object({
    query: text(200),
    kind: z.enum(['issues', 'pulls']).optional(),
    state: z.enum(['open', 'closed']).optional(),
  }),
};

export const workerSearchTool = {
  description: `${searchTool.description} Without a query, lists the open issues, newest first.`,
  input: searchTool.input.partial({ query: true }).extend({
    unlabelled: z.boolean().optional().describe('For a list: only the issues that have no label'),
    page: z.int().min(1).max(10_000).optional().describe('For a list: where the last answer said to go on'),
  }),
};

export const triageInput = z.object({
  rule: text(200).optional().describe("The id of the team's rule that calls for it, if nobody asked"),
  labels: labels.optional(),
  duplicates: z.array(text(500)).max(3).optional().describe('Each as a URL, or #number'),
  question: text(600).optional(),
});

/** The worker's tools that write to the forge, other than in words. */
export const actionTools = {
  label: {
    description:
      'Adds labels that the policy allows to an issue or pull request of this ticket. A scheduled run may label any issue.',
    input: z.object({
      labels: labels.min(1),
      thread: text(500).optional().describe('Its URL, or #number. Default: where you were asked'),
    }),
  },
  rerun: {
    description:
      "Runs the failed CI jobs of your pull request's head again. Only for a failure that your change did not cause.",
    input: z.object({}),
  },
  resolve: {
    description:
      'Once your commit is pushed, replies to an inline review comment with that commit, and resolves its thread.',
    input: z.object({
      message: text(200).describe('The id of the inline comment'),
      text: text(4000).optional().describe('What you changed, if that is not plain'),
    }),
  },
};
