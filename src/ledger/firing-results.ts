// How a schedule's runs came out, read from their triggers, Evals and tickets.
import { oneLine } from '../domain/markdown.ts';
import { failuresOfProblem, type FiringResult, resultIn, skipped, verdictOn } from '../domain/schedule.ts';
import type { Ticket } from '../domain/ticket.ts';
import type { Db } from './database.ts';
import type { Problem } from './problems.ts';
import { allSchedules, type FiringRow, firingsKept, readFirings, lastStarted } from './schedules.ts';
import { findTicket, readTicket, ticketGranted } from './tickets.ts';

export async function resultOfFiring(db: Db, { trigger, body }: FiringRow): Promise<FiringResult> {
  if (body.result || trigger === null) return body.result ?? skipped('');
  const ticket = await ticketGranted(db, trigger);
  if (ticket) return resultIn(await readTicket(db, ticket), body);
  const row = await db
    .selectFrom('triggers')
    .leftJoin('evals', 'evals.trigger', 'triggers.id')
    .select(['disposition', 'triggers.reason', 'evals.state', 'evals.reason as evalReason'])
    .where('triggers.id', '=', trigger)
    .orderBy('evals.id', 'desc')
    .executeTakeFirstOrThrow();
  const { disposition, state } = row;
  const reason = row.evalReason ?? row.reason ?? '';
  if (state === 'unavailable')
    return { outcome: 'failed', detail: `The router could not judge it: ${reason}` };
  if (disposition === 'decided') return { outcome: 'declined', detail: reason };
  if (disposition === null || disposition === 'judging') return { outcome: 'pending', detail: '' };
  return skipped(row.reason ?? '');
}

/** The newest that any of its runs had. */
export async function ticketOfSchedule(db: Db, schedule: string): Promise<Ticket | undefined> {
  const last = await lastStarted(db, schedule);
  const id = last?.trigger && ((await ticketGranted(db, last.trigger)) ?? last.body.earlierTicket);
  return id ? findTicket(db, id) : undefined;
}

/** The newest failure of a schedule that keeps failing. */
export async function lastingFailure(db: Db, schedule: string): Promise<FiringResult | undefined> {
  const failures: FiringResult[] = [];
  for (const row of await readFirings(db, schedule, firingsKept)) {
    const result = await resultOfFiring(db, row);
    const verdict = verdictOn(result);
    if (verdict === 'good') break;
    if (verdict === 'bad' && failures.push(result) === failuresOfProblem) return failures[0];
  }
  return undefined;
}

export async function failingSchedules(db: Db): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const { id } of await allSchedules(db)) {
    const failure = await lastingFailure(db, id);
    if (!failure) continue;
    const [{ repository } = {}] = await readFirings(db, id, 1);
    const message =
      `The schedule ${id} keeps failing: ${oneLine(failure.detail, 300)} ` +
      `See \`steward schedules show ${id}\`. Once that is mended, run \`steward schedules run ${id}\`.`;
    problems.push({ kind: 'scheduleFailing', message, subject: `schedule/${id}`, repository });
  }
  return problems;
}
