import { messageOf } from '../../domain/message-of.ts';
import { forgeOf, type RepositoryKey } from '../../domain/repository.ts';
import { hintedSources } from '../../ledger/hints.ts';
import type { DuePoll, ForgeAccount, Survey, SurveyedRepository } from '../../platforms/forge-account.ts';
import type { AppContext } from '../context.ts';
import { serveAgain } from '../recovery/serve-again.ts';
import { AccountListings } from './account-listing.ts';
import { AccountProblems } from './account-problems.ts';
import { pollOnce, type PollOptions } from './poll-once.ts';
import { type PollJob, RepositoryPolls } from './repository-polls.ts';
import { accountRow, glanceAt, surveyedRepositories, surveyOnce } from './survey-account.ts';

const glanceJob = 'glance';

type AccountPollOptions = PollOptions & { readonly needsAll?: boolean };

/** Polls the repositories of one account. What it keeps in memory only paces the work: the cursors say what is read. */
export class AccountPolls {
  static readonly #all = new WeakMap<ForgeAccount, AccountPolls>();
  readonly #account: ForgeAccount;
  readonly #polls: RepositoryPolls;
  readonly #glances: RepositoryPolls;
  readonly #listings: AccountListings;
  readonly #problems: AccountProblems;
  #surveyedAt = -Infinity;
  #surveyTrouble: string | undefined;

  private constructor(account: ForgeAccount) {
    this.#account = account;
    this.#polls = new RepositoryPolls(account.pollInterval);
    this.#listings = new AccountListings(account);
    this.#problems = new AccountProblems(account.name);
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

  /** Says whether more is waiting. It throws if its only repository fails, or with `needsAll` if any does. */
  async poll(app: AppContext, options: AccountPollOptions): Promise<{ readonly more: boolean }> {
    const { name: forge } = this.#account;
    let failure: unknown;
    const more = await this.#read(app, options).catch((error: unknown) => {
      options.signal.throwIfAborted();
      failure = error;
      return false;
    });
    const served = new Map(app.repositories.served(forge).map(({ key, name }) => [key, name]));
    const { failures } = this.#polls;
    for (const key of failures.keys()) if (!served.has(key)) failures.delete(key);
    const unread = [...failures].map(([key, { error }]) => ({ key, name: served.get(key) ?? key, error }));
    const other = failure ?? this.#listings.failure ?? this.#glances.failures.get(glanceJob)?.error;
    const isOnly = served.size === 1;
    await this.#problems.show(app, { isOnly, unread, survey: this.#surveyTrouble, other });

    const [first] = unread;
    if (failure !== undefined) throw new ForgeUnread(forge, failure);
    if (first && (isOnly || options.needsAll))
      throw new ForgeUnread(isOnly ? forge : `${first.name} on ${forge}`, first.error);
    return { more };
  }

  async #read(app: AppContext, options: AccountPollOptions): Promise<boolean> {
    const { name } = this.#account;
    const hinted = options.readsHints ? await this.#hinted(app) : [];
    // A hint that must wait for its repository is no reason for an early survey.
    const isEarly = performance.now() < this.#surveyedAt + this.wait;
    if (options.readsHints && hinted.length === 0 && isEarly && (await this.#hasWaitingHints(app)))
      return false;
    const isRoutine = hinted.length === 0 || hinted.includes(accountRow(name));
    const { due, repositories } = isRoutine
      ? await this.#survey(app, options, hinted.length > 0)
      : { due: hinted.map((key) => ({ key, isBrief: false })), repositories: [] };

    const behind: RepositoryKey[] = [];
    const unread = this.#inState(app, 'unread');
    const pollOf =
      ({ key, isBrief }: DuePoll): PollJob =>
      async (signal) => {
        const repo = app.repositories.of(key);
        if (await pollOnce(repo, repo.forge, { ...options, readsHints: !isRoutine, isBrief, signal }))
          behind.push(key);
        else if (unread.has(key)) await serveAgain(repo, options.isStarting ?? false);
      };
    const { signal, needsAll = false } = options;
    const waitsForAll = needsAll || app.repositories.served(name).length === 1;
    await this.#polls.run(new Map(due.map((each) => [each.key, pollOf(each)])), { waitsForAll, signal });
    if (isRoutine && !options.isStarting && behind.length === 0) {
      const glance: PollJob = (signal) => glanceAt(app, this.#account, repositories, signal);
      await this.#glances.run(new Map([[glanceJob, glance]]), { waitsForAll: false, signal });
    }
    return behind.length > 0;
  }

  async hasHints(app: AppContext): Promise<boolean> {
    return (await this.#hinted(app)).length > 0;
  }

  async close(): Promise<void> {
    await Promise.all([this.#polls.close(), this.#glances.close(), this.#listings.close()]);
  }

  #inState({ repositories }: AppContext, wanted: 'served' | 'unread'): Set<RepositoryKey> {
    return new Set(
      repositories.served(this.#account.name).flatMap(({ key, state }) => (state === wanted ? key : [])),
    );
  }

  async #hasWaitingHints({ ledger }: AppContext): Promise<boolean> {
    return (await hintedSources(ledger.db)).some((row) => forgeOf(row) === this.#account.name);
  }

  /** The rows with hints that can be read now. Those of a repository that is no longer served wait for it. */
  async #hinted(app: AppContext): Promise<string[]> {
    const { name } = this.#account;
    const rows = await hintedSources(app.ledger.db);
    if (!rows.some((row) => forgeOf(row) === name || row === accountRow(name))) return [];
    const served = this.#inState(app, 'served');
    const isOnly = app.repositories.served(name).length === 1;
    // A failure is retried by the routine poll, so that its hints cannot keep the workflow busy.
    const isReadable = (key: string): boolean =>
      served.has(key) && !this.#polls.isRunning(key) && (isOnly || !this.#polls.failures.has(key));
    return rows.filter((row) => row === accountRow(name) || isReadable(row));
  }

  async #survey(
    app: AppContext,
    options: PollOptions,
    isListingHinted: boolean,
  ): Promise<{ due: DuePoll[]; repositories: SurveyedRepository[] }> {
    const account = this.#account;
    const { isStarting = false, signal } = options;
    const hasFailures = this.#polls.failures.size > 0 || this.#listings.failure !== undefined;
    const lists = !isStarting && (account.isListingDue(hasFailures) || isListingHinted);
    // After a webhook, the next survey may be minutes away.
    const waiting = { waitsForAll: isStarting || isListingHinted, signal };
    if (lists) await this.#listings.run(app, waiting);

    const attempt = async (): Promise<[Survey, SurveyedRepository[]]> => {
      // The workflow paces the retries of an only repository.
      const isHurried = isStarting || app.repositories.served(account.name).length === 1;
      if (isHurried) this.#polls.hurry();
      // One that failed is tried again anyway, and must not take the turn of those that are read in turn.
      const isReady = (key: RepositoryKey): boolean =>
        !this.#polls.isRunning(key) && !this.#polls.failures.has(key);
      const all = await surveyedRepositories(app, account, isReady);
      return [await surveyOnce(app, account, all, options), all];
    };
    let [survey, repositories] = await attempt();
    if (survey.needsListing && !lists) {
      await this.#listings.run(app, waiting);
      [survey, repositories] = await attempt();
    }
    this.#surveyedAt = performance.now();
    if (this.#surveyTrouble && !survey.trouble) this.#polls.hurry();
    this.#surveyTrouble = survey.trouble;

    const misnamed = new Set(survey.misnamed);
    const planned = new Map(survey.due.map(({ key, isBrief }) => [key, isBrief]));
    const unread = this.#inState(app, 'unread');
    const due = repositories.flatMap(({ key, isReady }) => {
      const isRetry = this.#polls.failures.has(key) && this.#polls.isReady(key);
      const isBrief = isRetry || unread.has(key) ? false : planned.get(key);
      return (isReady || isRetry) && isBrief !== undefined && !misnamed.has(key) ? { key, isBrief } : [];
    });
    return { due, repositories };
  }
}

/** It is among the problems already. */
export class ForgeUnread extends Error {
  override readonly name = 'ForgeUnread';
  readonly place: string;

  constructor(place: string, cause: unknown) {
    super(messageOf(cause), { cause });
    this.place = place;
  }
}
