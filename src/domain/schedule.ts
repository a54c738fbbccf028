// The rules of standing work: what a firing does about the one before, and how each came out.
import { openPull } from './pulls.ts';
import type { ForgeName, Repository } from './repository.ts';
import { stageOf } from './stage.ts';
import type { ThreadId } from './thread.ts';
import type { Ticket } from './ticket.ts';
import { isoTime } from './time.ts';
import type { Trigger } from './trigger.ts';

export interface CronTiming {
  /** Five fields, with one space between them. */
  readonly cron: string;
  readonly timezone: string;
}

export interface Schedule extends CronTiming {
  readonly id: string;
  readonly repository: { readonly forge: ForgeName; readonly name: string };
  readonly instruction: string;
}

/** One run of a schedule. `time` is what it was due at, or when someone asked for it. */
export interface Firing {
  readonly schedule: string;
  readonly time: number;
}

export const firingOutcomes = [
  'pending',
  'working',
  'waiting',
  'delivered',
  'unchanged',
  'stopped',
  'failed',
  'declined',
  'skipped',
] as const;

export interface FiringResult {
  readonly outcome: (typeof firingOutcomes)[number];
  readonly detail: string;
  /** Of a skipped run: the next will fare no better until a person acts. */
  readonly needsPerson?: boolean;
  readonly ticket?: string;
  readonly pullRequest?: string;
}

export interface FiringRecord {
  /** Who asked for it, if it did not come by the clock. */
  readonly by?: string;
  /** The schedule's ticket when it fired, and the commit which that had delivered. */
  readonly earlierTicket?: string;
  readonly earlierCommit?: string;
  /** Kept once the ledger's present state no longer shows it: for a skipped run, and from the next run on. */
  readonly result?: FiringResult;
}

/** A renamed repository keeps its schedules, as it does its overrides. */
export function repositoryOfSchedule<Known extends Repository>(
  { repository: { forge, name } }: Schedule,
  known: readonly Known[],
): Known | undefined {
  const own = known.filter((each) => each.forge === forge);
  const named = own.filter((each) => each.name === name);
  // One that was deleted and made again is there twice.
  return (
    named.find(({ state }) => state !== 'gone') ??
    named[0] ??
    own.find(({ formerNames }) => formerNames.includes(name))
  );
}

export const skipped = (detail: string, needsPerson = false): FiringResult => ({
  outcome: 'skipped',
  detail,
  needsPerson,
});

/**
 * A schedule has one open ticket at a time, in which its next run goes on. Gives that run's result if it cannot: it
 * would run over the work, take a question away, or lift a budget that only a person may lift.
 */
export function obstacleIn(ticket: Ticket): FiringResult | undefined {
  const { id } = ticket;
  const because = (detail: string, needsPerson = false): FiringResult => ({
    ...skipped(detail, needsPerson),
    ticket: id,
  });
  switch (stageOf(ticket)) {
    case 'queued':
    case 'working':
      return because(`${id} is still at work.`);
    case 'question':
      return because(`${id} waits for an answer. Give it with \`steward reply ${id}\`.`, true);
    case 'approval':
      return because(`${id} waits for \`steward approve ${id}\`.`, true);
    case 'blocked':
      return liftsByItself(ticket)
        ? because(`${id} waits, and goes on by itself.`)
        : because(`${id} is blocked. Run \`steward retry ${id}\` or \`steward stop ${id}\`.`, true);
    case 'failed':
    case 'idle':
    case 'review':
    case 'ended':
      return undefined;
  }
}

const liftsByItself = ({ hold, awaitsRepository }: Ticket): boolean =>
  Boolean(hold?.until ?? awaitsRepository);

export const deliveredCommit = ({ pulls }: Ticket): string | undefined =>
  pulls.findLast(({ delivered }) => delivered?.commit)?.delivered?.commit;

/** How the newest run in a ticket stands. */
export function resultIn(ticket: Ticket, { earlierCommit }: FiringRecord): FiringResult {
  const { id, hold, question, report, awaitsRepository } = ticket;
  const pullRequest = (openPull(ticket) ?? ticket.pulls.at(-1))?.url;
  const as = (outcome: FiringResult['outcome'], detail = report?.summary ?? ''): FiringResult => ({
    outcome,
    detail,
    ticket: id,
    ...(pullRequest !== undefined && { pullRequest }),
  });
  switch (stageOf(ticket)) {
    case 'queued':
    case 'working':
      return as('working', '');
    case 'question':
      return as('waiting', question ?? '');
    case 'approval':
      return as('waiting', `It waits for \`steward approve ${id}\`.`);
    case 'idle':
      return as('waiting');
    case 'blocked':
    case 'failed':
      return as(liftsByItself(ticket) ? 'waiting' : 'failed', awaitsRepository ?? hold?.reason);
    case 'review':
    case 'ended': {
      const commit = deliveredCommit(ticket);
      if (commit !== undefined && commit !== earlierCommit) return as('delivered');
      return ticket.stop ? as('stopped', `${ticket.stop.by} stopped it.`) : as('unchanged');
    }
  }
}

/** A schedule is a problem once this many runs in a row have failed. */
export const failuresOfProblem = 2;

/** A run that is under way, or that nobody could have helped, counts neither way. */
export function verdictOn({ outcome, needsPerson }: FiringResult): 'good' | 'bad' | undefined {
  if (outcome === 'failed' || outcome === 'declined' || needsPerson) return 'bad';
  return outcome === 'delivered' || outcome === 'unchanged' || outcome === 'stopped' ? 'good' : undefined;
}

export const firingTime = (time: number): string => isoTime(time).replace('.000Z', 'Z');

const threadPrefix = 'operator:schedule/';

/** Made from the time, so a restored ledger gives a run the id that it had. */
export const firingThread = ({ schedule, time }: Firing): ThreadId =>
  `${threadPrefix}${schedule}/${firingTime(time)}`;

export const isFiringTrigger = (id: string): boolean => id.startsWith(threadPrefix);

export const firingOf = (trigger: Trigger): Firing | undefined =>
  trigger.kind === 'message' ? trigger.firing : undefined;

/** A pull request's first words. By them a restored ledger knows a run that it has forgotten. */
export const firingLine = ({ schedule, time }: Firing, ticket: string): string =>
  `From the schedule \`${schedule}\`, run for ${firingTime(time)} (${ticket}).`;

/** Of a pull request's title and description. Only the first line that shows after the title is Steward's own: a model wrote the rest. */
export function firingIn(text: string): Firing | undefined {
  const [, schedule, written = ''] =
    /^[^\n]*\n\s*(?:<!--[^>]*-->\s*)*From the schedule `([\w-]+)`, run for ([\dT:.-]+Z) /.exec(text) ?? [];
  const time = Date.parse(written);
  return schedule && !Number.isNaN(time) ? { schedule, time } : undefined;
}
