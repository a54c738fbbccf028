import {
  type Client,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type ScheduleOptions,
} from '@temporalio/client';
import pLimit from 'p-limit';
import type { AppContext } from '../app/context.ts';
import { fireIfDue } from '../app/schedules/fire.ts';
import type { Schedule } from '../domain/schedule.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import { replaceProblems } from '../ledger/problems.ts';
import { allSchedules, schedulesDueBy } from '../ledger/schedules.ts';
import { toScheduleSpec } from './schedule-spec.ts';
import { describeConnectFailure } from './target.ts';

const workflowType = 'firing';
const timeoutMs = 10_000;
/** Temporal has missed a time once it is this late. It misses some on the days when the clocks change. */
const lateAfter = 20_000;
/** Another server may have lost them, or a person may have edited them there. */
const renewAfter = 3_600_000;
const retryAfter = 30_000;

const temporalScheduleId = (id: string): string => `steward-${id}`;

/** Keeps one Temporal Schedule for each of the ledger's, and fires what they have missed. */
export class TemporalSchedules {
  readonly #app: Pick<AppContext, 'ledger' | 'redact' | 'log'>;
  readonly #client: Client;
  readonly #taskQueue: string;
  readonly #oneAtATime = pLimit(1);
  /** Temporal's list lags behind what was made. */
  readonly #made = new Set<string>();
  #syncAt = 0;
  /** A time up to this one was missed while the service or Temporal was down. */
  #upSince = Date.now();

  constructor(app: Pick<AppContext, 'ledger' | 'redact' | 'log'>, client: Client, taskQueue: string) {
    this.#app = app;
    this.#client = client;
    this.#taskQueue = taskQueue;
  }

  /** For when the schedules have changed, or the server is a new one. It never throws: the next upkeep tries again. */
  renew(): Promise<void> {
    return this.#oneAtATime(() => {
      [this.#syncAt, this.#upSince] = [0, Date.now()];
      return this.#upkeep().catch(() => undefined);
    });
  }

  /** Asks Temporal nothing unless something is owed. */
  upkeep(): Promise<void> {
    return this.#oneAtATime(() => this.#upkeep());
  }

  async #upkeep(): Promise<void> {
    const { ledger, log } = this.#app;
    const missed = await schedulesDueBy(ledger.db, Math.max(this.#upSince, Date.now() - lateAfter));
    for (const { id } of missed) {
      const heldBack = (await this.#isPaused(id)) ? 'It is paused in Temporal.' : undefined;
      log.info(`The schedule ${id} missed a time. ${await fireIfDue(ledger, id, { heldBack })}`);
    }
    // Temporal may have missed it for having lost the schedule.
    if (missed.length > 0 || Date.now() >= this.#syncAt) await this.#sync();
  }

  /** Where Temporal cannot say, the settings hold. */
  async #isPaused(id: string): Promise<boolean> {
    const handle = this.#client.schedule.getHandle(temporalScheduleId(id));
    const description = await this.#briefly(() => handle.describe()).catch(() => undefined);
    return description?.state.paused ?? false;
  }

  async #sync(): Promise<void> {
    const { ledger, redact } = this.#app;
    const wanted = (await allSchedules(ledger.db)).map(({ body }) => body);
    const faults: string[] = [];
    const noting = (what: string) => (error: unknown) =>
      void faults.push(`${what} (${describeConnectFailure(error)})`);
    const atOnce = pLimit(4);
    await Promise.all(wanted.map((each) => atOnce(() => this.#put(each).catch(noting(`set ${each.id} up`)))));
    // An account that may not list schedules is no trouble to those who use none.
    const usesAny = wanted.length > 0 || this.#made.size > 0;
    await this.#removeOthers(wanted).catch(usesAny ? noting('remove the old ones') : () => undefined);

    this.#syncAt = faults.length > 0 ? Date.now() + retryAfter : usesAny ? Date.now() + renewAfter : Infinity;
    const problems = faults.slice(0, 1).map((fault) => ({
      kind: 'scheduleFailing' as const,
      subject: 'schedules',
      message: redact(
        `Temporal's Schedules do not follow the settings: Steward could not ${fault}, and keeps trying. ` +
          'Meanwhile it fires them itself.',
      ),
    }));
    await replaceProblems(ledger.db, 'schedules', problems);
  }

  async #put(schedule: Schedule): Promise<void> {
    const { id, cron, timezone } = schedule;
    const options = {
      spec: toScheduleSpec(schedule),
      action: {
        type: 'startWorkflow',
        workflowType,
        workflowId: workflowIds.firing(id),
        taskQueue: this.#taskQueue,
        args: [id, { cron, timezone }],
      },
      // One run waits for a service that is down. Temporal replays none of the times that it has missed itself.
      policies: { overlap: 'SKIP', catchupWindow: lateAfter },
    } satisfies Omit<ScheduleOptions, 'scheduleId'>;
    const scheduleId = temporalScheduleId(id);
    this.#made.add(scheduleId);
    await this.#briefly(async () => {
      try {
        await this.#client.schedule.create({ scheduleId, ...options });
      } catch (error) {
        if (!(error instanceof ScheduleAlreadyRunning)) throw error;
        await this.#client.schedule.getHandle(scheduleId).update(({ state }) => ({ ...options, state }));
      }
    });
  }

  async #removeOthers(wanted: readonly Schedule[]): Promise<void> {
    await this.#briefly(async () => {
      for await (const { scheduleId, action } of this.#client.schedule.list())
        if (scheduleId.startsWith(temporalScheduleId('')) && action?.workflowType === workflowType)
          this.#made.add(scheduleId);
    });
    const kept = new Set(wanted.map(({ id }) => temporalScheduleId(id)));
    for (const scheduleId of [...this.#made].filter((each) => !kept.has(each))) {
      await this.#briefly(() => this.#client.schedule.getHandle(scheduleId).delete()).catch(
        (error: unknown) => {
          if (!(error instanceof ScheduleNotFoundError)) throw error;
        },
      );
      this.#made.delete(scheduleId);
    }
  }

  #briefly<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#client.withDeadline(Date.now() + timeoutMs, work);
  }
}
