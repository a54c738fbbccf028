import { queryScheduleRuns } from '../src/app/queries/schedules.ts';
import { statePaths } from '../src/config/state-paths.ts';
import { isFiringTrigger } from '../src/domain/schedule.ts';
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import { eventually } from '../test/support/eventually.ts';
import type { RepositoryView } from '../test/support/forges.ts';
import { makeSchedulesDue } from '../test/support/schedules.ts';
import type { Steward } from '../test/support/steward.ts';
import type { Finding } from './findings.ts';
import { backupOf } from './restore.ts';
import { ticketOf } from './worker.ts';

const id = 'notes';
/** No story's number is as high, and no batch's as low. */
const files = ['notes/800-0.md', 'notes/800-1.md'];

export const scheduleOn = ({ repository }: RepositoryView, file = files[0]) => ({
  ...{ id, cron: '@yearly', repository },
  instruction: `Write ${file}`,
});

/** One schedule, whose time comes between the backup and the restore. It must leave exactly one pull request. */
export class Schedules {
  readonly tickets: string[] = [];
  runs = 0;
  readonly #steward: Steward;
  readonly #repository: RepositoryView;
  readonly #isScheduled = new Map<string, boolean>();

  constructor(steward: Steward, repository: RepositoryView) {
    this.#steward = steward;
    this.#repository = repository;
  }

  /** A resumed session's prompt may name no file. A restore may give a ticket's id to another. */
  owns(turn: ScriptedTurn) {
    const file = /notes\/\d+-\d\.md/.exec(turn.prompt)?.[0];
    if (file) this.#isScheduled.set(ticketOf(turn), files.includes(file));
    return this.#isScheduled.get(ticketOf(turn)) === true;
  }

  /** For the backup too, so the restored ledger owes the run once more. */
  letTimeCome() {
    for (const file of [backupOf(this.#steward), statePaths(this.#steward.stateDir).ledger])
      makeSchedulesDue(file);
  }

  /** Once that run is over, a changed instruction is run by hand, and must join the same pull request. */
  async finish() {
    await this.#rest();
    await this.#steward.configure({ schedules: [scheduleOn(this.#repository, files[1])] });
    await eventually(async () => (await this.#steward.run('schedules', 'show', id)).includes(files[1]));
    await this.#steward.run('schedules', 'run', id);
    await this.#rest();
  }

  /** Too many crashes in a row block a ticket or use up an Eval's tries, as they should, so the operator tries again. */
  #rest() {
    const isOver = async () => {
      const [last] = await queryScheduleRuns(await this.#steward.db(), id, undefined, 1);
      if (last?.outcome !== 'failed') return last && !['pending', 'working'].includes(last.outcome);
      await this.#steward.run(...(last.ticket ? ['retry', last.ticket] : ['reevaluate', last.trigger]));
      return false;
    };
    return eventually(isOver, { what: 'the schedule to come to rest', timeout: 120_000 });
  }

  async findings() {
    const db = await this.#steward.db();
    const rows = await db.selectFrom('tickets').select(['id', 'trigger']).execute();
    this.tickets.push(...rows.filter(({ trigger }) => isFiringTrigger(trigger)).map((row) => row.id));
    const runs = await queryScheduleRuns(db, id, undefined);
    this.runs = runs.length;
    const pulls = this.#repository.pulls().filter(({ body }) => body.includes('From the schedule'));
    const written = files.filter((file) =>
      pulls.some((pull) => this.#repository.git.run(['ls-tree', pull.head(), file]) !== ''),
    );
    const counts = [
      ['pull requests', pulls.length, 1],
      ['runs', runs.length, files.length],
      ['files', written.length, files.length],
    ] as const;
    return counts.flatMap(([what, count, wanted]): Finding[] =>
      count === wanted
        ? []
        : [
            {
              kind: count < wanted ? 'lost' : 'duplicated',
              what: `${what} of the schedule: ${count}. It shows ${JSON.stringify(runs)}`,
            },
          ],
    );
  }
}
