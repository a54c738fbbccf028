// Which runners there are, and what becomes of their tickets when one restarts or stays away.
import { ownRunner } from '../../domain/slots.ts';
import { isoTime } from '../../domain/time.ts';
import { apply } from '../../ledger/apply-event.ts';
import { isPaused } from '../../ledger/facts.ts';
import { grantSlots } from '../../ledger/grant-slots.ts';
import { runnerCaller } from '../../ledger/outages.ts';
import { activeTickets } from '../../ledger/overdue.ts';
import { clearProblem, raiseProblem } from '../../ledger/problems.ts';
import {
  findRunner,
  isPresent,
  moveDeadlines,
  remoteRunners,
  removeRunner,
  storeRunner,
  ticketsNeedingRunners,
  ticketsWithDirectoryOn,
  unknownBoot,
} from '../../ledger/runners.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { tryModelNow } from './outages.ts';

const outage = 60_000;
const forgottenAfter = 24 * 3_600_000;

const diskProblemKey = (runner: string): string => `runner-disk/${runner}`;

export interface CheckIn {
  readonly name: string;
  /** Differs from one process to the next. */
  readonly boot: string;
  /** The process has just started, and takes the name over from any other. */
  readonly first: boolean;
  readonly maxWorkers: number;
  readonly isDiskFull?: boolean;
  /** Those that it has a directory for. */
  readonly tickets: readonly string[];
}

/** Gives the tickets whose processes and directories it must remove, or nothing if another process has its name. */
export async function checkIn(tx: Tx, runner: CheckIn, patience: number): Promise<string[] | undefined> {
  const { name, boot, first, tickets, isDiskFull } = runner;
  const known = await findRunner(tx.db, name);
  if (known && known.boot !== boot && known.boot !== unknownBoot && !first) return undefined;
  if (known?.boot !== boot) {
    await reissueWork(tx, name, true);
    // It may have started with another model.
    await tryModelNow(tx, runnerCaller(name));
  }
  if (known && first) {
    // It has yet to show that it can work. One that only ever starts and exits stays away.
    await storeRunner(tx.db, { ...known, boot, max_workers: 0 });
    return [];
  }

  const owned = new Set(await ticketsWithDirectoryOn(tx.db, name));
  const disowned = tickets.filter((id) => !owned.has(id));
  // Until it has cleared up it gets no slot, or a ticket could come back to the clone that it left behind.
  const max_workers = disowned.length > 0 || isDiskFull ? 0 : runner.maxWorkers;
  const row = { name, boot, max_workers, seen_at: tx.now, lost_at: tx.now + patience };
  await storeRunner(tx.db, row);
  await clearProblem(tx.db, `runner/${name}`);
  const message = `The disk of the runner ${name} is full. It gets no new tickets, and those it has wait. Free some space there.`;
  if (isDiskFull) await raiseProblem(tx.db, diskProblemKey(name), { kind: 'diskFull', message });
  else await clearProblem(tx.db, diskProblemKey(name));
  await clearProblem(tx.db, 'runners');
  await grantSlots(tx);
  return disowned;
}

/** All that the runner's last process ran is dead, so its turns are issued again without waiting for a time-out. */
export async function reissueWork(tx: Tx, runner: string, crashed: boolean): Promise<void> {
  for (const id of await activeTickets(tx.db)) {
    if ((await currentTicket(tx, id)).runner !== runner) continue;
    await apply(tx, id, undefined, { kind: 'interrupted', lost: 'runner', crashed });
  }
}

/**
 * A runner that is away is a problem, and one that has stayed away loses the tickets that need it. The last call was
 * at `since`. A pause does not count against a runner, and nor does an outage that held this call past its `interval`.
 */
export async function checkRunnerPresence(tx: Tx, since: number, interval: number): Promise<void> {
  const { db, now } = tx;
  if (now - since > interval + outage || (await isPaused(db))) {
    await moveDeadlines(db, (lostAt) => lostAt + now - since);
  }
  const runners = await remoteRunners(db);
  for (const row of runners.filter((each) => !isPresent(each, now))) {
    const { name, seen_at, lost_at } = row;
    await clearProblem(db, diskProblemKey(name));
    if (now > lost_at + forgottenAfter) {
      await removeRunner(db, name);
      await clearProblem(db, `runner/${name}`);
      continue;
    }
    const fate = now < lost_at ? `wait for it until ${isoTime(lost_at)}` : 'move to other runners';
    const message = `The runner ${name} has been away since ${isoTime(seen_at)}, and its tickets ${fate}. Run \`steward runner\` there.`;
    await raiseProblem(db, `runner/${name}`, { kind: 'runnerMissing', message });
  }
  if (tx.maxWorkers === 0 && runners.length === 0) {
    const message =
      'maxWorkers is 0 and no runner has checked in, so nothing can be worked on. Run `steward runner`.';
    await raiseProblem(db, 'runners', { kind: 'runnerMissing', message });
  }

  const counted = new Set(
    runners.filter((row) => isPresent(row, now) || now < row.lost_at).map(({ name }) => name),
  );
  for (const { id, runner } of await ticketsNeedingRunners(db)) {
    const stands = runner === ownRunner ? tx.maxWorkers > 0 : counted.has(runner);
    if (!stands) await apply(tx, id, undefined, { kind: 'runnerLost', runner });
  }
}
