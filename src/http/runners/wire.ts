// The runner API as it travels: POST /runner/METHOD with JSON. Where a body is a git bundle, the JSON is a header.
import { z } from 'zod';

/** Raise it with any change to these calls, or to a runner's activities, that the other end would misread. */
export const protocolVersion = '3';
/** On every call and every answer. Version 1 had no such header. */
export const protocolHeader = 'steward-protocol';

/** What to tell the operator, unless the two ends speak the same version. */
export function protocolMismatch(
  runner: string | undefined,
  service: string | undefined,
): string | undefined {
  if (runner === service) return undefined;
  const older = Number(runner ?? 1) < Number(service ?? 1) ? 'runner' : 'service';
  return (
    `The runner speaks protocol ${runner ?? 1} and the service protocol ${service ?? 1}. ` +
    `Upgrade Steward on the ${older} to the other's release, and restart it.`
  );
}

export const jsonHeader = 'steward-json';

/** Sent with every call, beside the token. */
export const nameHeader = 'steward-runner';
export const bootHeader = 'steward-boot';

const ticket = z.string().regex(/^T-\d+$/);
const turn = z.object({ ticket, epoch: z.int() });
const commit = z.string().regex(/^[\da-f]{40,64}$/);
const texts = z.array(z.string());
const shortText = z.string().max(500);
const count = z.int().min(0);
const cost = z.number().nonnegative();

const pictures = z.array(z.object({ thread: z.string(), address: z.string(), alt: z.string() }));
const prompt = z.object({ prompt: z.string(), pictures: pictures.optional() });

const pointer = z.object({ oid: z.string().regex(/^[\da-f]{64}$/), size: count });

export const requests = {
  checkIn: z.object({
    first: z.boolean(),
    maxWorkers: z.int().min(0),
    isDiskFull: z.boolean().optional(),
    tickets: z.array(ticket),
  }),
  terms: z.object({ ticket }),
  fetchCommits: z.object({ ticket, have: texts, clone: z.enum(['new', 'standing']) }),
  fetchHandedIn: z.object({ ticket, commit, have: texts }),
  handIn: turn.extend({ commit, hasBundle: z.boolean() }),
  fetchLfs: z.object({ ticket, pointers: z.array(pointer) }),
  handInLfs: turn.extend({ pointer }),
  fetchSubmodule: z.object({ ticket, chain: z.array(z.object({ path: z.string(), commit })).min(1) }),
  beginTurn: turn,
  sessionOpened: turn.extend({ session: z.string() }),
  steering: turn,
  fetchPictures: z.object({ ticket, pictures, takesImages: z.boolean() }),
  callTool: turn.extend({
    call: z.object({ tool: z.string(), input: z.unknown(), commit: commit.optional() }),
  }),
  checklistChanged: turn.extend({
    items: z.array(z.object({ text: z.string(), state: z.enum(['pending', 'doing', 'done']) })),
  }),
  appendLog: z.object({
    ticket,
    entry: z.object({ kind: z.enum(['prompt', 'said', 'ran', 'output', 'host']), text: z.string() }),
  }),
  admitRequest: z.object({ ticket }),
  recordRequest: z.object({
    ticket,
    request: z.object({
      id: shortText,
      model: shortText,
      tokens: z.object({ input: count, output: count, cacheRead: count, cacheWrite: count }),
      cost: cost.optional(),
      estimated: z.boolean(),
    }),
  }),
  modelAnswered: turn,
  spent: z.object({ ticket, cost, id: shortText.optional() }),
  jobStarted: z.object({ ticket, job: z.string(), command: z.string() }),
  jobEnded: z.object({
    ticket,
    job: z.string(),
    result: z.object({ passed: z.boolean(), output: z.string() }).optional(),
  }),
};

export type Method = keyof typeof requests;

const number = z.number();
const cap = z.enum(['ticketCost', 'dailyCost', 'batchCost']).optional();

const price = z.object({
  input: cost,
  output: cost,
  cacheRead: cost.optional(),
  cacheWrite: cost.optional(),
});

const temporal = z.object({ address: z.string(), namespace: z.string(), taskQueue: z.string() });

/** Where runners take their tasks from. */
export type RunnerTemporal = z.infer<typeof temporal>;

export const answers = {
  checkIn: z.object({ temporal, disowned: z.array(ticket), idle: z.array(ticket), writtenCap: cap }),
  terms: z.object({
    repository: z.string().regex(/^[\w-]+$/),
    workspace: z.object({
      prepare: z.string().optional(),
      check: z.string().optional(),
      timeout: number,
      env: z.record(z.string(), z.string()).optional(),
    }),
    isFork: z.boolean(),
    isPrivate: z.boolean(),
    budgets: z.object({ turn: number, silence: number, steering: number, jobAnswer: number }),
    model: z.object({ model: shortText, price: price.optional() }).optional(),
  }),
  fetchCommits: z.object({
    line: z.object({
      base: z.string(),
      branch: z.string(),
      fork: z.object({ number, head: commit }).optional(),
    }),
    branches: z.record(z.string(), commit),
    others: z.record(z.string(), commit).optional(),
    defaultBranch: z.string(),
    start: commit,
    removed: z.array(commit),
    committer: z.object({ name: z.string(), email: z.string() }),
    hasBundle: z.boolean(),
  }),
  handIn: z.object({ commit, hasBundle: z.boolean() }),
  fetchSubmodule: z.object({ reason: z.string().optional(), hasBundle: z.boolean() }),
  beginTurn: prompt
    .extend({ resume: prompt.extend({ session: z.string() }).optional(), inputs: texts })
    .nullable(),
  steering: prompt.extend({ inputs: texts }).nullable(),
  fetchPictures: z.object({
    text: z.string(),
    images: z.array(z.object({ mimeType: z.string(), data: z.string() })),
  }),
  cap: z.object({ cap }),
  callTool: z.object({ refused: z.boolean(), text: z.string() }),
};

export const toHeader = (value: unknown): string => encodeURIComponent(JSON.stringify(value));

export const fromHeader = (header: string | null | undefined): unknown =>
  JSON.parse(decodeURIComponent(header ?? ''));
