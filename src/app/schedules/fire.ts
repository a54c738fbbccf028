// A run of a schedule is an operator's request, on a thread of its own. Temporal only says when to look: the ledger
// says what is due, so a time fires once however often it is called, and missed times fire as one.
import { latestTime } from '../../config/cron.ts';
import type { Actor } from '../../domain/audit.ts';
import { whyUnserved } from '../../domain/reply-templates.ts';
import { isPolled } from '../../domain/repository.ts';
import {
  deliveredCommit,
  type FiringResult,
  firingTime,
  obstacleIn,
  repositoryOfSchedule,
  type Schedule,
  skipped,
} from '../../domain/schedule.ts';
import { recordAct } from '../../ledger/audit.ts';
import { voidEvals } from '../../ledger/evals.ts';
import { resultOfFiring, ticketOfSchedule } from '../../ledger/firing-results.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import {
  addFiring,
  findFiring,
  findSchedule,
  type FiringRow,
  keepResult,
  lastStarted,
  storeSchedule,
} from '../../ledger/schedules.ts';
import { settleThread } from '../../ledger/thread-repositories.ts';
import { type Tx, wakeWorkflow } from '../../ledger/transaction.ts';
import { storeMessage, storeThread, treatTrigger } from '../../ledger/triggers.ts';
import { firingRequest } from '../../platforms/operator/index.ts';
import type { Operator } from '../commands/operator.ts';
import { Refusal } from '../queries/refusal.ts';
import { nextDue } from './adopt-schedules.ts';

interface Alarm {
  /** By Temporal's clock, which may be ahead of this machine's. */
  readonly at?: number;
  /** Why it is not to run. */
  readonly heldBack?: string;
}

/** Fires the schedule if it is due. Says what it did. */
export function fireIfDue(ledger: Ledger, id: string, { at = 0, heldBack }: Alarm = {}): Promise<string> {
  return ledger.transact(async (tx) => {
    const row = await findSchedule(tx.db, id);
    if (!row) return `The settings have no schedule ${id}.`;
    const now = Math.max(tx.now, at);
    if (row.due_at > now) return `Nothing is due before ${firingTime(row.due_at)}.`;
    const time = latestTime(row.body, row.due_at, now);
    await storeSchedule(tx, row.body, nextDue(row.body, now));
    if (await findFiring(tx.db, { schedule: id, time })) return `It has fired for ${firingTime(time)}.`;
    const { trigger, body } = await fire(tx, row.body, time, undefined, heldBack);
    return trigger ? `Fired as ${trigger}` : `Skipped. ${body.result?.detail ?? ''}`;
  });
}

/** Fires it now, beside its times. Gives the run's trigger. A repeat with the same `time` gives the same one. */
export function runSchedule(
  { ledger, actor }: Pick<Operator, 'ledger' | 'actor'>,
  id: string,
  time?: number,
): Promise<string> {
  return ledger.transact(async (tx) => {
    const row = await findSchedule(tx.db, id);
    if (!row) throw new Refusal('conflict', `The settings no longer have the schedule ${id}.`);
    const firing = { schedule: id, time: time ?? tx.now };
    const { trigger, body } =
      (await findFiring(tx.db, firing)) ?? (await fire(tx, row.body, firing.time, actor));
    // The refusal takes the skipped run back, since whoever asked hears of it at once.
    if (!trigger) throw new Refusal('conflict', `${id} was not run. ${body.result?.detail ?? ''}`);
    return trigger;
  });
}

async function fire(
  tx: Tx,
  schedule: Schedule,
  time: number,
  actor: Actor | undefined,
  heldBack?: string,
): Promise<FiringRow> {
  const { db } = tx;
  const firing = { schedule: schedule.id, time };
  const repository = repositoryOfSchedule(schedule, await allRepositories(db, schedule.repository.forge));
  const skip = (result: FiringResult): Promise<FiringRow> =>
    addFiring(tx, { ...firing, repository: repository?.key ?? null, trigger: null }, { result });
  if (heldBack) return skip(skipped(heldBack));
  if (!repository) return skip(skipped(`Steward does not serve ${schedule.repository.name}.`, true));
  if (!isPolled(repository)) return skip(skipped(whyUnserved(repository), true));

  const last = await lastStarted(db, schedule.id);
  const lastResult = last && (await resultOfFiring(db, last));
  if (last && lastResult?.outcome === 'pending')
    return skip(skipped(`The run for ${firingTime(last.time)} has yet to begin.`));
  const latest = await ticketOfSchedule(db, schedule.id);
  const earlier = latest?.repository === repository.key ? latest : undefined;
  const obstacle = earlier && obstacleIn(earlier);
  if (obstacle) return skip(obstacle);
  if (last && lastResult) await supersede(tx, last, lastResult);

  const { thread, message } = firingRequest(firing, schedule.instruction, tx.now);
  await storeThread(tx, thread);
  await storeMessage(tx, message, null);
  await settleThread(tx, thread.id, repository.key);
  wakeWorkflow(tx, 'thread', thread.id);
  await recordAct(tx, actor ?? { who: `schedule:${schedule.id}`, way: 'schedule' }, {
    action: 'schedule.run',
    repository: repository.key,
    subject: schedule.id,
    detail: schedule.instruction,
    url: message.url,
    key: message.id,
  });
  return addFiring(
    tx,
    { ...firing, repository: repository.key, trigger: message.id },
    { by: actor?.who, earlierTicket: earlier?.id, earlierCommit: earlier && deliveredCommit(earlier) },
  );
}

/** Its ticket may go on with the next run. If the router could not judge it, nobody need have it judged again. */
async function supersede(tx: Tx, last: FiringRow, result: FiringResult): Promise<void> {
  await keepResult(tx, last, result);
  if (!last.trigger || result.ticket || result.outcome !== 'failed') return;
  const reason = "The schedule's next run took its place.";
  await voidEvals(tx, [last.trigger], reason);
  await treatTrigger(tx, last.trigger, { disposition: 'filtered', reason });
}
