import { messageOf } from '../../domain/message-of.ts';
import { forgeOf, type RepositoryKey } from '../../domain/repository.ts';
import { hintedSources, hintsOf, removeHints } from '../../ledger/hints.ts';
import { clearProblem, type Problem, raiseProblem } from '../../ledger/problems.ts';
import type { DuePoll, ForgeAccount, Survey, SurveyedRepository } from '../../platforms/forge-account.ts';
import type { AppContext } from '../context.ts';
import { pollOnce, type PollOptions, unreadProblem } from './poll-once.ts';
import { RepositoryPolls } from './repository-polls.ts';
import { accountRow, glanceAt, surveyedRepositories, surveyOnce } from './survey-account.ts';

/** More failing repositories than this most likely have one cause, and are one problem. */
const problemsShown = 3;
const glanceJob = 'glance';

export interface AccountPoll {
  /** A repository has more waiting. */
  readonly more: boolean;
}

/** Polls the repositories of one account. What it keeps in memory only paces the work: the cursors say what is read. */
export class AccountPolls {
  static readonly #all = new WeakMap<ForgeAccount, AccountPolls>();
  readonly #account: ForgeAccount;
  readonly #polls: RepositoryPolls;
  readonly #glances: RepositoryPolls;
  #surveyedAt = -Infinity;
  #listingFailure: unknown;
  #surveyTrouble: string | undefined;
  #shown = new Map<string, string>();

  private constructor(account: ForgeAccount) {
    this.#account = account;
    this.#polls = new RepositoryPolls(account.pollInterval);
    this.#glances = new RepositoryPolls(account.pollInterval);
  }

  static of(account: ForgeAccount): AccountPolls {
    const polls = AccountPolls.#all.get(account) ?? new AccountPolls(account);
    AccountPolls.#all.set(account, polls);
    return polls;
  }

  /** Milliseconds until the next poll is due. */
  get wait(): number {
    return Math.min(this.#account.pollInterval, this.#polls.nextRetry);
  }

  /** One poll of the account. It throws if its only repository fails, or with `needsAll` if any does. */
  async poll(app: AppContext, options: PollOptions & { readonly needsAll?: boolean }): Promise<AccountPoll> {
    const { name } = this.#account;
    const hinted = options.readsHints ? await this.#hinted(app) : [];
    // A hint that must wait for its repository is no reason for an early survey.
    const isEarly = performance.now() < this.#surveyedAt + this.wait;
    if (options.readsHints && hinted.length === 0 && isEarly && (await this.#hasWaitingHints(app)))
      return { more: false };
    const isRoutine = hinted.length === 0 || hinted.includes(accountRow(name));
    const { due, repositories } = isRoutine
      ? await this.#survey(app, options, hinted.length > 0)
      : { due: hinted.map((key) => ({ key, isBrief: false })), repositories: [] };

    const served = app.repositories.served(name);
    const isOnly = served.length === 1;
    let more = false;
    const polls = due.map(({ key, isBrief }): [RepositoryKey, (signal: AbortSignal) => Promise<void>] => [
      key,
      async (signal) => {
        const repo = app.repositories.of(key);
        const hasMore = await pollOnce(repo, repo.forge, {
          ...options,
          readsHints: !isRoutine,
          isBrief,
          signal,
        });
        more ||= hasMore;
      },
    ]);
    const { signal, needsAll = false } = options;
    await this.#polls.run(new Map(polls), { waitsForAll: isOnly || needsAll, signal });
    if (isRoutine && !options.isStarting && !more) {
      const glance = (signal: AbortSignal): Promise<void> =>
        glanceAt(app, this.#account, repositories, signal);
      await this.#glances.run(new Map([[glanceJob, glance]]), { waitsForAll: false, signal });
    }

    const names = new Map(served.map(({ key, name }) => [key, name]));
    for (const key of this.#polls.failures.keys()) if (!names.has(key)) this.#polls.failures.delete(key);
    await this.#showProblems(app, names);
    const [failure] = this.#polls.failures;
    if (failure && (isOnly || needsAll))
      throw new RepositoryUnread(
        isOnly ? name : `${names.get(failure[0]) ?? ''} on ${name}`,
        failure[1].error,
      );
    return { more };
  }

  async hasHints(app: AppContext): Promise<boolean> {
    return (await this.#hinted(app)).length > 0;
  }

  async close(): Promise<void> {
    await Promise.all([this.#polls.close(), this.#glances.close()]);
  }

  /** The workflow paces the retries of an only repository. */
  #isReady(key: RepositoryKey, isHurried: boolean): boolean {
    return isHurried ? !this.#polls.isRunning(key) : this.#polls.isReady(key);
  }

  async #hasWaitingHints({ ledger }: AppContext): Promise<boolean> {
    return (await hintedSources(ledger.db)).some((row) => forgeOf(row) === this.#account.name);
  }

  /** The rows with hints that can be read now. Those of a repository that is no longer served wait for it. */
  async #hinted({ ledger, repositories }: AppContext): Promise<string[]> {
    const { name } = this.#account;
    const rows = await hintedSources(ledger.db);
    if (!rows.some((row) => forgeOf(row) === name || row === accountRow(name))) return [];
    const served = new Set(repositories.served(name).map(({ key }) => key));
    // A failure is retried by the routine poll, so that its hints cannot keep the workflow busy.
    const isReadable = (key: string): boolean =>
      served.has(key) && !this.#polls.isRunning(key) && (served.size === 1 || !this.#polls.failures.has(key));
    return rows.filter((row) => row === accountRow(name) || isReadable(row));
  }

  async #survey(
    app: AppContext,
    options: PollOptions,
    isListingHinted: boolean,
  ): Promise<{ due: DuePoll[]; repositories: SurveyedRepository[] }> {
    const account = this.#account;
    const { isStarting = false, signal } = options;
    const hasFailures = this.#polls.failures.size > 0 || this.#listingFailure !== undefined;
    const lists = !isStarting && (account.isListingDue(hasFailures) || isListingHinted);
    if (lists) await this.#list(app, signal);

    const attempt = async (): Promise<[Survey, SurveyedRepository[]]> => {
      const isHurried = isStarting || app.repositories.served(account.name).length === 1;
      const all = await surveyedRepositories(app, account, (key) => this.#isReady(key, isHurried));
      return [await surveyOnce(app, account, all, options), all];
    };
    let [survey, repositories] = await attempt();
    if (survey.needsListing && !lists) {
      await this.#list(app, signal);
      [survey, repositories] = await attempt();
    }
    this.#surveyedAt = performance.now();
    this.#surveyTrouble = survey.trouble;

    const misnamed = new Set(survey.misnamed);
    const planned = new Map(survey.due.map(({ key, isBrief }) => [key, isBrief]));
    const due = repositories.flatMap(({ key, isReady }) => {
      const isBrief = this.#polls.failures.has(key) ? false : planned.get(key);
      return isReady && isBrief !== undefined && !misnamed.has(key) ? { key, isBrief } : [];
    });
    return { due, repositories };
  }

  /** While listing fails, the repositories stay as they were. */
  async #list({ ledger, repositories }: AppContext, signal: AbortSignal): Promise<void> {
    const { name } = this.#account;
    const hints = await hintsOf(ledger.db, accountRow(name), 1000);
    try {
      await repositories.reconcile(name, await this.#account.list(repositories.known(name), signal));
      this.#listingFailure = undefined;
    } catch (error) {
      signal.throwIfAborted();
      this.#listingFailure = error;
    }
    if (hints.length > 0) await removeHints(ledger.db, accountRow(name), hints.at(-1)?.seq ?? 0);
  }

  async #showProblems(app: AppContext, names: ReadonlyMap<RepositoryKey, string>): Promise<void> {
    const wanted = this.#problems(names);
    for (const key of this.#shown.keys()) if (!wanted.has(key)) await clearProblem(app.ledger.db, key);
    for (const [key, { kind, message }] of wanted) {
      if (this.#shown.get(key) === message) continue;
      app.log.warn(app.redact(message));
      await raiseProblem(app.ledger.db, key, { kind, message: app.redact(message) });
    }
    this.#shown = new Map([...wanted].map(([key, { message }]) => [key, message]));
  }

  #problems(names: ReadonlyMap<RepositoryKey, string>): Map<string, Problem> {
    const { name } = this.#account;
    const failures = [...this.#polls.failures].map(([key, { error }]) => ({
      key,
      error,
      place: names.get(key),
    }));
    const [first] = failures;
    const whole = (problem: Problem): Map<string, Problem> => new Map([[`unread/${name}`, problem]]);
    if (first && names.size === 1) return whole(unreadProblem(name, first.error));
    if (first && (failures.length > problemsShown || this.#surveyTrouble))
      return whole(
        unreadProblem(
          `${failures.length} of the repositories on ${name}, such as ${first.place ?? ''}`,
          first.error,
        ),
      );
    if (first)
      return new Map(
        failures.map(({ key, error, place }) => [
          `unread/${key}/`,
          unreadProblem(`${place ?? ''} on ${name}`, error),
        ]),
      );
    if (this.#surveyTrouble) {
      const message = `Cannot ask ${name} what has changed, so repositories are read in turn, which is slow: ${this.#surveyTrouble}`;
      return whole({ kind: 'sourceFailing', message });
    }
    const error = this.#listingFailure ?? this.#glances.failures.get(glanceJob)?.error;
    return error === undefined ? new Map<string, Problem>() : whole(unreadProblem(name, error));
  }
}

/** It is among the problems already. */
export class RepositoryUnread extends Error {
  override readonly name = 'RepositoryUnread';
  readonly place: string;

  constructor(place: string, cause: unknown) {
    super(messageOf(cause), { cause });
    this.place = place;
  }
}
