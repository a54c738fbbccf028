import { z } from 'zod';
import type { RouterPrompt } from '../prompts/router.ts';
import { codeTools } from './code-tools.ts';
import { actionTools, searchTool, triageInput, workerSearchTool } from './forge-tools.ts';

const words = (limit: number): z.ZodString => z.string().trim().min(1).max(limit);
const prose = words(200_000);
const thread = words(500).describe('Its URL, or #number');
const message = words(200)
  .optional()
  .describe('The id of a message or inline comment. Default: the newest message that you hold');
const job = words(100).describe('The id that job_start gave');

const read = {
  description: 'Reads an issue or pull request, with its labels, CI and diff.',
  input: z.object({ thread, page: z.number().int().min(1).optional() }),
};

const reviewComment = z.object({
  path: words(1000),
  line: z.number().int().min(1).describe('In the new side of the diff. Of a range, its last line'),
  startLine: z.number().int().min(1).optional().describe('The first line of a range'),
  text: prose,
  suggestion: z
    .string()
    .max(7000)
    .optional()
    .describe('The exact code to replace those lines, indented and with no fence. Empty removes them'),
});

export const routerTools = {
  decide: {
    description: 'Records your decision. If it is refused, correct it and call again.',
    input: z.object({
      decision: z.enum(['accept', 'ignore', 'answer', 'stop', 'attach', 'extend', 'triage']),
      reason: words(4000),
      title: words(200).optional().describe('accept, extend: a short imperative title'),
      scope: words(8000).optional().describe('accept, extend: what to do, and what not'),
      acknowledgement: words(4000)
        .optional()
        .describe('accept, extend: a sentence or two, naming any part not taken'),
      paths: z
        .array(words(500))
        .max(100)
        .optional()
        .describe('accept, extend: globs that bound the change, only if the person limited it'),
      merge: z.boolean().optional().describe('accept, extend: false if the person said not to merge'),
      planFirst: z.boolean().optional(),
      base: words(250).optional().describe('accept: the target branch, only if the person named one'),
      ticket: words(20).optional().describe('stop, attach, extend: the ticket, such as T-12'),
      repository: words(300).optional().describe('The repository that the message is about, as owner/name'),
      reply: words(8000).optional().describe('answer: the answer. ignore: why, if they should know'),
      triage: triageInput.optional(),
      assessment: z
        .object({
          rules: z.array(z.object({ id: z.string(), matched: z.boolean(), reason: words(2000) })),
          evidence: z
            .string()
            .max(4000)
            .describe('An exact quote that shows an intent to have this implemented'),
          targetSettled: z.boolean(),
          designPending: z.boolean(),
        })
        .optional()
        .describe('Required to accept work that nobody asked you for'),
    }),
  },
  read,
  search: { ...searchTool, input: searchTool.input.pick({ query: true }) },
};

export const directTools = {
  ...routerTools,
  ...codeTools,
  tickets: { description: 'Lists the open tickets.', input: z.object({}) },
};

export interface ToolSchema {
  readonly description: string;
  readonly input: z.ZodObject;
}

/** Of a router's tools, and of the fields of `decide`, only those that this prompt has a use for. */
export function toolsFor(
  prompt: RouterPrompt,
  all: Readonly<Record<string, ToolSchema>>,
): Record<string, ToolSchema> {
  const unused = [
    !prompt.asksAssessment && 'assessment',
    !prompt.asksRepository && 'repository',
    !prompt.offersTriage && 'triage',
  ];
  const fields = Object.entries(routerTools.decide.input.shape).filter(([name]) => !unused.includes(name));
  const decide = { ...routerTools.decide, input: z.object(Object.fromEntries(fields)) };
  return prompt.onlyDecides ? { decide } : { ...all, decide };
}

export const workerTools = {
  report: {
    description: 'States where the ticket stands. End every turn with it; the last report of a turn counts.',
    input: z.object({
      state: z.enum(['progress', 'waiting', 'plan', 'ready', 'blocked', 'failed', 'dropped']),
      summary: prose.describe(
        'For people: what you did or found, or what stands in the way. With plan: the plan',
      ),
      question: prose.optional().describe('With waiting or blocked: what a person must answer'),
      title: words(200).optional().describe("With ready: the pull request's title"),
      body: words(50_000)
        .optional()
        .describe(
          "With ready: the pull request's whole description, in the repository's template if it has one",
        ),
      resolves: z
        .boolean()
        .optional()
        .describe('With ready: whether merging resolves the whole origin issue'),
    }),
  },
  reply: {
    description: 'Answers a message where it was written, inline review threads included.',
    input: z.object({ text: prose, message }),
  },
  handback: {
    description:
      'Returns a message that asks for something outside your mandate, so that it is judged afresh.',
    input: z.object({ reason: words(4000), message }),
  },
  review: {
    description: 'Reviews the pull request that you were asked on. It comments, and never approves.',
    input: z.object({
      text: prose,
      comments: z.array(reviewComment).max(100),
    }),
  },
  propose_note: {
    description:
      'After a correction in review, proposes a standing note for later tickets. It counts only if a person approves it.',
    input: z.object({ text: words(20_000).describe('The rule, in a sentence or two that stand alone') }),
  },
  follow: {
    description: 'Adds what is said on another thread to your context. It wakes nothing and grants nothing.',
    input: z.object({ thread }),
  },
  unfollow: { description: 'Stops following a thread.', input: z.object({ thread }) },
  job_start: {
    description:
      'Runs a slow command in your directory. Answers with its output if it ends quickly, else with a job id. ' +
      'End your turn with a waiting report and you are woken when the job ends.',
    input: z.object({
      command: words(20_000),
      port: z.number().int().min(1024).max(65535).optional().describe('A port on which it will listen'),
    }),
  },
  job_output: {
    description: "Shows whether a job still runs, and its output's end.",
    input: z.object({ job }),
  },
  job_kill: { description: 'Kills a job.', input: z.object({ job }) },
  read,
  search: workerSearchTool,
  ...actionTools,
};
