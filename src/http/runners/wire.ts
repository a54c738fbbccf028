// The runner API as it travels: POST /runner/METHOD with JSON. Where a body is a git bundle, the JSON is a header.
import { z } from 'zod';

export const jsonHeader = 'steward-json';

/** Sent with every call, beside the token. */
export const nameHeader = 'steward-runner';
export const bootHeader = 'steward-boot';

const ticket = z.string().regex(/^T-\d+$/);
const turn = z.object({ ticket, epoch: z.int() });
const commit = z.string().regex(/^[\da-f]{40,64}$/);
const texts = z.array(z.string());

export const requests = {
  checkIn: z.object({ first: z.boolean(), maxWorkers: z.int().min(0), tickets: z.array(ticket) }),
  fetchCommits: z.object({ ticket, have: texts, clone: z.enum(['new', 'standing']) }),
  fetchHandedIn: z.object({ ticket, commit }),
  handIn: turn.extend({ commit, hasBundle: z.boolean() }),
  beginTurn: turn,
  sessionOpened: turn.extend({ session: z.string() }),
  steering: turn,
  callTool: turn.extend({
    call: z.object({ tool: z.string(), input: z.unknown(), commit: commit.optional() }),
  }),
  appendLog: z.object({
    ticket,
    entry: z.object({ kind: z.enum(['prompt', 'said', 'ran', 'output', 'host']), text: z.string() }),
  }),
  spent: z.object({ ticket, cost: z.number().nonnegative() }),
  jobStarted: z.object({ ticket, job: z.string(), command: z.string() }),
  jobEnded: z.object({
    ticket,
    job: z.string(),
    result: z.object({ passed: z.boolean(), output: z.string() }).optional(),
  }),
};

export type Method = keyof typeof requests;

const number = z.number();

/** What the service has every runner work by, so that no runner can have a weaker check or budget. */
const terms = z.object({
  temporal: z.object({ address: z.string(), namespace: z.string(), taskQueue: z.string() }),
  workspace: z.object({ prepare: z.string().optional(), check: z.string().optional(), timeout: number }),
  budgets: z.object({
    ...{ turn: number, silence: number, turns: number, rounds: number, corrections: number, retries: number },
    ...{ retryDelay: number, idle: number, steering: number, jobs: number, jobAnswer: number },
    ...{ eval: number, evalTries: number },
  }),
});

export type Terms = z.infer<typeof terms>;

export const answers = {
  checkIn: z.object({ terms, disowned: z.array(ticket), idle: z.array(ticket) }),
  fetchCommits: z.object({
    line: z.object({
      base: z.string(),
      branch: z.string(),
      fork: z.object({ number, head: commit }).optional(),
    }),
    branches: z.record(z.string(), commit),
    start: commit,
    removed: z.array(commit),
    committer: z.object({ name: z.string(), email: z.string() }),
    hasBundle: z.boolean(),
  }),
  handIn: z.object({ commit, hasBundle: z.boolean() }),
  beginTurn: z
    .object({
      resume: z.object({ session: z.string(), prompt: z.string() }).optional(),
      prompt: z.string(),
      inputs: texts,
    })
    .nullable(),
  steering: z.object({ prompt: z.string(), inputs: texts }).nullable(),
  callTool: z.object({ refused: z.boolean(), text: z.string() }),
};

export const toHeader = (value: unknown): string => encodeURIComponent(JSON.stringify(value));

export const fromHeader = (header: string | null | undefined): unknown =>
  JSON.parse(decodeURIComponent(header ?? ''));
