import { labelRepositories } from '../../domain/repository.ts';
import { type FiringResult, repositoryOfSchedule } from '../../domain/schedule.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import { lastingFailure, resultOfFiring } from '../../ledger/firing-results.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { allSchedules, type FiringRow, firingsKept, readFirings } from '../../ledger/schedules.ts';
import { Refusal } from './refusal.ts';
import type { RepositoryFilter } from './repositories.ts';

export interface FiringView {
  /** What it was due at, or when someone asked for it. */
  readonly time: string;
  readonly firedAt: string;
  /** Null if it came by the clock. */
  readonly by: string | null;
  readonly outcome: FiringResult['outcome'];
  readonly detail: string;
  readonly trigger: string | null;
  readonly ticket: string | null;
  readonly pullRequest: string | null;
}

export interface ScheduleView {
  readonly id: string;
  readonly cron: string;
  readonly timezone: string;
  readonly repository: string;
  readonly instruction: string;
  /** In the past while a missed run waits for the service. */
  readonly nextRun: string;
  readonly lastRun: FiringView | null;
  readonly isFailing: boolean;
}

export async function querySchedules(db: Db, keys: RepositoryFilter, only?: string): Promise<ScheduleView[]> {
  const repositories = await allRepositories(db);
  const labels = labelRepositories(repositories);
  const views: ScheduleView[] = [];
  for (const { id, body, due_at: dueAt } of await allSchedules(db)) {
    const key = repositoryOfSchedule(body, repositories)?.key ?? '';
    if ((only ?? id) !== id || (keys && !keys.includes(key))) continue;
    const [lastRun = null] = await queryScheduleRuns(db, id, keys, 1);
    views.push({
      ...body,
      repository: labels.get(key) ?? body.repository.name,
      nextRun: isoTime(dueAt),
      lastRun,
      isFailing: (await lastingFailure(db, id)) !== undefined,
    });
  }
  return views;
}

export async function scheduleNamed(db: Db, written: string, keys: RepositoryFilter): Promise<ScheduleView> {
  const [schedule] = await querySchedules(db, keys, written.trim().toLowerCase());
  if (schedule) return schedule;
  const name = JSON.stringify(written.trim().slice(0, 80));
  throw new Refusal('unknown', `There is no schedule ${name}. See \`steward schedules list\`.`);
}

/** Newest first. A schedule may have been another repository's before. */
export async function queryScheduleRuns(
  db: Db,
  schedule: string,
  keys: RepositoryFilter,
  limit = firingsKept,
): Promise<FiringView[]> {
  const rows = await readFirings(db, schedule, limit);
  const shown = rows.filter(({ repository }) => !keys || keys.includes(repository ?? ''));
  return Promise.all(shown.map((row) => firingView(db, row)));
}

async function firingView(db: Db, row: FiringRow): Promise<FiringView> {
  const { outcome, detail, ticket = null, pullRequest = null } = await resultOfFiring(db, row);
  const { time, at, trigger, body } = row;
  return {
    time: isoTime(time),
    firedAt: isoTime(at),
    by: body.by ?? null,
    outcome,
    detail,
    trigger,
    ticket,
    pullRequest,
  };
}
