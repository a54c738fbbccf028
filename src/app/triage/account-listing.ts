import { readHints, removeHints } from '../../ledger/hints.ts';
import type { ForgeAccount } from '../../platforms/forge-account.ts';
import { surveyWaitMs } from '../../platforms/wait-at-most.ts';
import type { AppContext } from '../context.ts';
import { type PollWaiting, RepositoryPolls } from './repository-polls.ts';
import { accountRow } from './survey-account.ts';

const job = 'listing';

/** Keeps the registry in step with an account. While listing fails or is slow, the repositories stay as they were. */
export class AccountListings {
  readonly #account: ForgeAccount;
  readonly #jobs: RepositoryPolls;

  constructor(account: ForgeAccount) {
    this.#account = account;
    this.#jobs = new RepositoryPolls(account.pollInterval, surveyWaitMs(account.pollInterval));
  }

  get failure(): unknown {
    return this.#jobs.failures.get(job)?.error;
  }

  run(app: AppContext, waiting: PollWaiting): Promise<void> {
    return this.#jobs.run(new Map([[job, (signal) => this.#list(app, signal)]]), waiting);
  }

  close(): Promise<void> {
    return this.#jobs.close();
  }

  async #list({ ledger, repositories }: AppContext, signal: AbortSignal): Promise<void> {
    const { name } = this.#account;
    const hints = await readHints(ledger.db, accountRow(name), 1000);
    try {
      await repositories.reconcile(name, await this.#account.list(repositories.known(name), signal));
    } finally {
      // After a failure too, or they would keep the workflow busy.
      if (hints.length > 0 && !signal.aborted)
        await removeHints(ledger.db, accountRow(name), hints.at(-1)?.seq ?? 0);
    }
  }
}
