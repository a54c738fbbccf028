import assert from 'node:assert/strict';
import type { Nodes } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import type { Note } from '../../../src/domain/note.ts';
import type { Trigger } from '../../../src/domain/trigger.ts';
import { allowedCapabilities } from '../../../src/policy/capabilities.ts';
import type {
  Conversation,
  Offered,
  Overrides,
  RouterFacts,
  WorkerFacts,
} from '../../../src/prompts/facts.ts';
import { type RouterKind, routerPrompt } from '../../../src/prompts/router.ts';
import { instructionsDigest, workerPrompts } from '../../../src/prompts/index.ts';
import { issue, mandate, mention, newTicket, outsider, policy } from '../domain/samples.ts';

export const conversation = (...texts: (string | undefined)[]): Conversation => ({
  thread: issue,
  remarks: texts.map((text, index) => ({
    id: `post:${index}`,
    author: outsider,
    own: false,
    at: '2026-01-01T00:00:00Z',
    text,
  })),
});

export const routerFacts = (change: Partial<RouterFacts> = {}): RouterFacts => ({
  repository: 'acme/docs',
  handle: 'steward-bot',
  capabilities: allowedCapabilities(policy, {}),
  trigger: mention(),
  standing: 'allowed',
  strength: 'explicit',
  purpose: 'new',
  permitted: ['accept', 'ignore'],
  rules: policy.rules.slice(0, 2),
  returnedBy: [],
  conversation: conversation('The guide has a typo.'),
  related: [],
  tickets: [],
  open: { newest: [], count: 0 },
  ...change,
});

/** All that a router reads. */
export const routerText = (overrides, facts: RouterFacts, kind: RouterKind = 'direct') => {
  const { instructions, question } = routerPrompt(overrides, facts, kind);
  return `${instructions}\n\n${question}`;
};

export const workerFacts = (change: Partial<WorkerFacts> = {}): WorkerFacts => ({
  repository: 'acme/docs',
  ticket: newTicket(),
  mandates: [mandate],
  limits: policy.limits,
  check: 'npm test',
  workflowFiles: ['.github/workflows/**'],
  inputs: [],
  notes: [],
  earlier: [],
  ...change,
});

export const offered = (trigger: Trigger, role: Offered['role'] = 'held'): Offered => ({
  role,
  trigger,
  standing: role === 'context' ? 'outsider' : 'allowed',
});

/** Every kind of note, with this text wherever one comes from outside. */
export const everyNote = (text: string): Note[] => [
  { kind: 'start' },
  { kind: 'extended' },
  { kind: 'interrupted' },
  { kind: 'cutShort' },
  { kind: 'reportMissing' },
  { kind: 'planMissing' },
  { kind: 'planApproved', by: 'owner', text },
  { kind: 'retry', by: 'owner', text },
  { kind: 'policy', changes: [text], wakes: true },
  { kind: 'newBranch', previous: text },
  { kind: 'undelivered', because: 'unread' },
  { kind: 'undelivered', because: 'diverged' },
  { kind: 'undelivered', because: 'closed' },
  { kind: 'undelivered', because: 'rewritten' },
  { kind: 'undelivered', because: 'behind' },
  { kind: 'unfit', faults: [text] },
  { kind: 'breach', breaches: [text] },
  { kind: 'checkFailed', command: 'npm test', output: text },
  { kind: 'jobEnded', job: 'j1', command: text, result: { passed: false, output: text } },
  { kind: 'jobsKilled', because: 'overdue' },
  { kind: 'jobsKilled', because: 'restart' },
];

/** A prompt as a Markdown parser splits it: what stands in the host's voice, and its code spans. */
export function voicesOf(prompt: string) {
  const prose: string[] = [];
  const spans: string[] = [];
  const ahead: Nodes[] = [fromMarkdown(prompt)];
  for (const node of ahead) {
    if (node.type === 'inlineCode') spans.push(node.value);
    else if ('children' in node) ahead.push(...node.children);
    else if (node.type !== 'code' && 'value' in node) prose.push(node.value);
  }
  return { prose: prose.join('\n'), spans };
}

export const digest = instructionsDigest({});

export const inSession = (
  instructions: string | null,
  change: Partial<WorkerFacts> = {},
  overrides: Overrides = {},
) =>
  workerPrompts(
    overrides,
    workerFacts({ ticket: { ...newTicket(), session: { id: 's1', instructions } }, ...change }),
  );

export function assertHas(prompt: string, ...texts: string[]) {
  assert.deepEqual(
    texts.filter((text) => !prompt.includes(text)),
    [],
  );
}
