import { type Concern, type ProblemConcern, type TicketConcern, ticketWait } from '../../domain/concern.ts';
import { oneLine } from '../../domain/markdown.ts';
import { repositoryOf } from '../../domain/repository.ts';
import { sourceOf } from '../../domain/thread.ts';
import { type RequestedTicket, ticketsChangedAfter } from '../../ledger/notifications.ts';
import { type Problem, problemsWithSubjects } from '../../ledger/problems.ts';
import type { ProblemKind } from '../../ledger/schema.ts';
import { digest } from '../../ledger/stamps.ts';
import { sourceName as operator } from '../../platforms/operator/index.ts';
import type { AppContext } from '../context.ts';
import { storageProblems } from '../queries/status.ts';

const longestText = 2000;

/** Their messages say nothing of any repository. */
const ofServiceAlone: readonly string[] = [
  'modelDown',
  'dailyCap',
  'batchPaused',
  'costUnreported',
  'runnerMissing',
  'notificationFailing',
  'diskFull',
  'stateUnwritable',
] satisfies ProblemKind[];

/** Its text is only for a receiver that may read of every repository. */
export const mayNameAnyRepository = (concern: Concern): boolean =>
  !concern.repository && !(concern.topic === 'problem' && ofServiceAlone.includes(concern.kind));

export interface PresentConcerns {
  /** It changes when one of them comes or goes. */
  readonly version: string;
  all(): Concern[];
}

/** Reads what needs a person now. After the first time it reads only the tickets that have changed. */
export function concernReader(
  { ledger, redact }: Pick<AppContext, 'ledger' | 'redact'>,
  stateDir: string,
): () => Promise<PresentConcerns> {
  const tickets = new Map<string, TicketConcern>();
  let position: number | undefined;
  let changes = 0;
  const clean = (text: string): string => oneLine(redact(text), longestText);
  return async () => {
    const read = await ticketsChangedAfter(ledger.db, position);
    position = read.position;
    for (const each of read.changed) {
      const [was, is] = [tickets.get(each.ticket.id), ticketConcern(each, clean)];
      if (was?.key !== is?.key || was?.isBusy !== is?.isBusy) changes++;
      if (is) tickets.set(each.ticket.id, is);
      else tickets.delete(each.ticket.id);
    }
    const problems = [...(await storageProblems(stateDir)), ...(await problemsWithSubjects(ledger.db))];
    return {
      version: JSON.stringify([changes, ...problems.map(problemSubject)]),
      all: () => [...problems.map((problem) => problemConcern(problem, clean)), ...tickets.values()],
    };
  };
}

function ticketConcern(
  { ticket, url, scope }: RequestedTicket,
  clean: (text: string) => string,
): TicketConcern | undefined {
  const wait = ticketWait(ticket);
  if (!wait) return undefined;
  const { id, repository, title, origin } = ticket;
  const isOfChat = !repositoryOf(origin.thread) && sourceOf(origin.thread) !== operator;
  return {
    ...wait,
    // A failure that comes again differs in its times and counts.
    key: `${id}/${wait.topic}/${digest(['blocked', 'failed'].includes(wait.topic) ? wait.text.replace(/\d+/g, '') : wait.text)}`,
    ...{ ticket: id, repository, url, isOfWork: true, title: clean(title), text: clean(wait.text) },
    chat: isOfChat ? (scope ?? origin.thread) : undefined,
  };
}

const problemSubject = ({ subject, kind }: Problem): string => subject ?? kind;

function problemConcern(problem: Problem, clean: (text: string) => string): ProblemConcern {
  const { kind, message, repository, trigger } = problem;
  return {
    ...{ topic: 'problem', key: `problem/${problemSubject(problem)}`, kind, text: clean(message) },
    repository: repository ?? undefined,
    isOfWork: trigger !== undefined,
  };
}
