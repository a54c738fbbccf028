import type { Budgets } from '../../../src/domain/budgets.ts';
import type { TriggerEvent } from '../../../src/domain/events.ts';
import type { Mandate } from '../../../src/domain/mandate.ts';
import { type TicketOpening, openTicket } from '../../../src/domain/open-ticket.ts';
import type { Person, Standing } from '../../../src/domain/person.ts';
import type { PullRequest, Thread } from '../../../src/domain/thread.ts';
import type { CiResult, InlineComment, Message, PullChange, Review } from '../../../src/domain/trigger.ts';
import type { Conflict, ThreadChange, Trigger } from '../../../src/domain/trigger.ts';
import type { ModelRequest } from '../../../src/domain/usage.ts';
import { defaultAdmission, type Policy } from '../../../src/policy/policy.ts';

export const minutes = 60_000;

export const budgets: Budgets = {
  turn: 60 * minutes,
  silence: 15 * minutes,
  turns: 10,
  rounds: 3,
  reruns: 2,
  corrections: 2,
  retries: 3,
  retryDelay: 10_000,
  idle: 30 * minutes,
  steering: 2 * minutes,
  jobs: 30 * minutes,
  jobAnswer: 5000,
  eval: 2 * minutes,
  evalTries: 3,
  writtenCaps: [],
};

export const policy: Policy = {
  allow: ['owner'],
  bots: ['helper'],
  mode: 'auto',
  wake: 'allowed',
  admission: {
    messages: { issues: defaultAdmission, pullRequests: defaultAdmission, comments: defaultAdmission },
    ci: 'ignore',
  },
  rules: [
    { id: 'typos', instruction: 'Fix reported typos in the docs.', enabled: true },
    { id: 'links', instruction: 'Mend broken links.', enabled: true },
    { id: 'upgrades', instruction: 'Upgrade dependencies.', enabled: false },
  ],
  limits: { protectedPaths: ['.github/workflows/**'], maxFiles: 100, maxLines: 2000 },
  merge: { auto: true, approvals: 1, maxLines: 200 },
};

export const owner: Person = { source: 'github', id: '1', login: 'owner', kind: 'person' };
export const outsider: Person = { source: 'github', id: '2', login: 'outsider', kind: 'person' };
export const helper: Person = { source: 'github', id: '3', login: 'helper[bot]', kind: 'bot' };
export const unlistedBot: Person = { source: 'github', id: '4', login: 'noisy[bot]', kind: 'bot' };
const standings: Record<string, Standing> = { 1: 'allowed', 2: 'outsider', 3: 'bot', 4: 'nobody' };

export const issue: Thread = {
  id: 'github:1',
  url: 'https://github.example/acme/docs/issues/1',
  title: 'Typo in the install guide',
  author: outsider,
  open: true,
};

export const pullRequest = (change: Partial<PullRequest> = {}): PullRequest => {
  const number = change.number ?? 2;
  const url = `https://github.example/acme/docs/pull/${number}`;
  const rest = { state: 'open', head: 'c1', branch: 'fix', base: 'main', fork: false } as const;
  return { thread: `github:${number}`, number, url, ...rest, ...change };
};

/** The thread of the first pull request. */
export const onPull = pullRequest().thread;

export const personsPull = (change: Partial<PullRequest> = {}): Thread => {
  const pull = pullRequest({ head: 'theirs', ...change });
  return { ...issue, id: pull.thread, url: pull.url, pull };
};

export const mandate: Mandate = {
  trigger: 'github:issue:1',
  requester: owner,
  request: '@steward-bot fix the typo',
  discussion: '',
  scope: 'Correct the spelling in the install guide.',
  paths: [],
  merge: true,
  candidate: { kind: 'message', scope: 'issues', addressed: true },
  strength: 'explicit',
  rules: [],
  policyVersion: 'v1',
};

export const opening = (thread = issue) => ({
  repository: 'github',
  title: 'Fix the typo',
  origin: { thread: thread.id },
  thread,
  defaultBranch: 'main',
});

export const newTicket = (change: Partial<TicketOpening> = {}) =>
  openTicket({ id: 'T-1', mandate, installation: 'abcd1234', ...opening(change.thread), ...change });

let count = 0;
const occurrence = (kind: string, thread: string) => {
  const id = `github:${kind}:${++count}`;
  return { id, thread, url: `${issue.url}#${count}`, at: '2026-01-01T00:00:00Z' };
};

export const message = (change: Partial<Message> = {}): Message => ({
  ...occurrence('comment', issue.id),
  kind: 'message',
  sender: owner,
  text: 'Use the British spelling.',
  scope: 'comments',
  addressee: 'nobody',
  ...change,
});

export const mention = (change: Partial<Message> = {}) => message({ addressee: 'steward', ...change });

export const review = (verdict: Review['verdict'], text = '', comments: InlineComment[] = []) =>
  message({ thread: onPull, text, review: { verdict, comments } });

export const inlineComment = (line: number, text = `Reword line ${line}.`): InlineComment => ({
  id: `github:inline:${line}`,
  anchor: String(line),
  path: 'docs/install.md',
  line,
  text,
});

export const greenCi = (commit: string, thread = onPull): CiResult => ({
  ...occurrence('ci', thread),
  kind: 'ci',
  commit,
  onDefaultBranch: false,
  failures: [],
});

export const redCi = (commit: string, thread = onPull, log = 'Expected 2, got 3'): CiResult => ({
  ...greenCi(commit, thread),
  failures: [{ name: 'unit tests', url: 'https://ci.example/1', log }],
});

export const conflict = (head: string, thread = onPull): Conflict => ({
  ...occurrence('conflict', thread),
  kind: 'conflict',
  head,
});

export const pullIs = (state: PullChange['state'], head = 'c1', thread = onPull): PullChange => ({
  ...occurrence('pull', thread),
  kind: 'pull',
  state,
  head,
});

export const threadWas = (change: ThreadChange['change'], thread = issue.id): ThreadChange => ({
  ...occurrence('thread', thread),
  kind: 'thread',
  change,
});

export const heard = (trigger: Trigger, change: Partial<TriggerEvent> = {}): TriggerEvent => ({
  kind: 'heard',
  trigger,
  standing: trigger.kind === 'message' ? standings[trigger.sender.id] : 'nobody',
  fromAuthor: false,
  anyoneWakes: false,
  route: 'subscription',
  ...change,
});

export const modelRequest = (change: Partial<ModelRequest> = {}): ModelRequest => ({
  id: `request-${++count}`,
  model: 'deepseek-flash',
  tokens: { input: 1000, output: 200, cacheRead: 30, cacheWrite: 4 },
  cost: 0.25,
  estimated: false,
  ...change,
});
