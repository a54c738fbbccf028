import { addHint } from '../../ledger/hints.ts';
import { Standings } from '../access/standings.ts';
import type { AppContext } from '../context.ts';
import { type PeriodOptions, PollLoop, type PollPeriod } from './poll-loop.ts';
import { pollSource } from './poll-source.ts';
import { routeAtOnce } from './route-at-once.ts';

/**
 * Polls each source on a timer, and at once when it has a hint. One activity makes many polls, so an idle poll
 * costs Temporal nothing, and a webhook does not wait for a workflow.
 */
export class PollLoops {
  readonly #app: AppContext;
  readonly #standings: Standings;
  readonly #loops = new Map<string, PollLoop>();

  constructor(app: AppContext) {
    this.#app = app;
    this.#standings = new Standings(app);
  }

  /** Resolves once the hint is stored, which is all that an acknowledgement must wait for. */
  async hint(row: string, hint: string): Promise<void> {
    await addHint(this.#app.ledger.db, row, hint);
    this.wake(row);
  }

  /** `row` is what hints are stored under: a chat's name, a repository's key or an account's row. */
  wake(row: string): void {
    this.#loop(row.replace(/[:/].*/, '')).wake();
  }

  isPolling(source: string): boolean {
    return this.#loop(source).isRunning;
  }

  /** Gives nothing for a source that is no longer set up. */
  poll(source: string, options: PeriodOptions): Promise<PollPeriod | undefined> {
    const route = routeAtOnce.bind(undefined, this.#app, this.#standings);
    return this.#loop(source).run(options, (poll) => pollSource(this.#app, source, { ...poll, route }));
  }

  #loop(source: string): PollLoop {
    const loop = this.#loops.get(source) ?? new PollLoop();
    this.#loops.set(source, loop);
    return loop;
  }
}
