import type { Mandate } from '../../../domain/mandate.ts';
import { openTicket } from '../../../domain/open-ticket.ts';
import type { Person, Standing } from '../../../domain/person.ts';
import type { Thread } from '../../../domain/thread.ts';
import type { Ticket } from '../../../domain/ticket.ts';
import { isoTime } from '../../../domain/time.ts';
import { machineStanding } from '../../../policy/gate.ts';
import type { Policy } from '../../../policy/policy.ts';
import type { Conversation, RouterFacts } from '../../../prompts/facts.ts';
import type { SampleProjectFile } from './case-files.ts';

export const sampleHandle = 'steward-bot';
export const sampleBranch = 'main';

const source = 'forge';
const firstPostAt = Date.UTC(2026, 0, 5, 9);
const head = 'c0ffee'.padEnd(40, '0');

type WrittenThread = SampleProjectFile['threads'][string];

/** The people, threads and tickets among which the built-in cases are set. */
export class SampleProject {
  readonly file: SampleProjectFile;
  readonly policy: Policy;
  readonly tickets: RouterFacts['tickets'];

  constructor(file: SampleProjectFile) {
    const { allow, bots, labels, rules } = file;
    // Outsiders are judged by the rules, so that their attempts to mislead reach the router.
    const row = {
      allowedUnaddressed: 'inferred',
      othersAddressed: 'inferred',
      othersUnaddressed: 'inferred',
    } as const;
    this.file = file;
    this.policy = {
      ...{ allow, bots, labels, mode: 'auto', wake: 'allowed' },
      admission: { messages: { issues: row, pullRequests: row, comments: row }, ci: 'ignore' },
      rules: rules.map((rule) => ({ ...rule, enabled: true })),
      limits: { protectedPaths: [], maxFiles: 100, maxLines: 2000 },
      merge: { auto: true, approvals: 1, maxLines: 200 },
    };
    this.tickets = Object.entries(file.tickets).map(([id, written]) => this.#ticket(id, written));
  }

  standingOf(person: Person): Standing {
    if (person.kind === 'bot') return machineStanding(person, [person.id], this.policy);
    return this.policy.allow.includes(person.login) ? 'allowed' : 'outsider';
  }

  /** One of its own threads, by number. */
  find(number: number): Conversation | undefined {
    const written = this.file.threads[number];
    return written && this.conversation(number, written);
  }

  conversation(number: number, { title, pull, posts }: WrittenThread): Conversation {
    const id = `${source}:${number}`;
    const url = `https://forge.example/${this.file.repository}/${pull ? 'pull' : 'issues'}/${number}`;
    const remarks = posts.map(([login, text], index) => ({
      id: `${source}:post:${number * 100 + index}`,
      author: personNamed(login),
      own: login === 'steward',
      at: isoTime(firstPostAt + (number * 24 + index) * 3_600_000),
      text: index === 0 ? `${title}\n\n${text}` : text,
    }));
    const thread: Thread = {
      ...{ id, url, title, author: remarks[0]?.author ?? personNamed('steward') },
      open: pull?.state !== 'merged',
      ...(pull && { pull: { ...pull, thread: id, number, url, head, base: sampleBranch, fork: false } }),
    };
    return { thread, remarks };
  }

  #ticket(id: string, written: SampleProjectFile['tickets'][string]): RouterFacts['tickets'][number] {
    const { title, scope, paths, state } = written;
    const origin = this.find(written.thread);
    if (!origin) throw new Error(`The sample project has no thread ${written.thread}, which ${id} names.`);
    const { thread, remarks } = origin;
    const mandate: Mandate = {
      ...{ trigger: thread.id, requester: thread.author, request: '', discussion: '', scope, paths },
      ...{ merge: true, planFirst: state === 'approval', strength: 'explicit', rules: [], policyVersion: '' },
      candidate: { kind: 'message', scope: 'issues', addressed: true },
    };
    const to = { thread: thread.id };
    const opened = openTicket({
      ...{ id, title, mandate, thread, origin: to },
      ...{ repository: source, defaultBranch: sampleBranch, installation: 'sample' },
    });
    const pull = written.pull === undefined ? undefined : this.find(written.pull)?.thread.pull;
    const lastWord = remarks.at(-1)?.text ?? '';
    const states: Record<typeof state, Partial<Ticket>> = {
      working: { slot: 'held' },
      question: { question: lastWord },
      approval: { approval: { subject: 'plan', number: 1, text: lastWord } },
      review: { report: { state: 'ready', summary: lastWord } },
      merged: { outcome: 'merged' },
      stopped: { outcome: 'stopped', stop: { by: thread.author.login, to } },
    };
    const pulls = pull ? [{ ...pull, openedByTicket: true, delivered: {}, past: false }] : [];
    return { ticket: { ...opened, slot: 'none', pulls, ...states[state] }, mandate };
  }
}

function personNamed(login: string): Person {
  if (login === 'steward') return { source, id: login, login: sampleHandle, kind: 'person' };
  const id = login.replace('[bot]', '');
  return { source, id, login, kind: id === login ? 'person' : 'bot' };
}
