import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import {
  type ForgeName,
  isPolled,
  type Repository,
  type RepositoryKey,
  repositoryOf,
} from '../../domain/repository.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { replaceProblems } from '../../ledger/problems.ts';
import {
  recordedRepositories,
  type RecordedRepository,
  repositoriesWithOpenTickets,
} from '../../ledger/repositories.ts';
import { openTicketIds, repositoryOfTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { KnownRepository, ListedRepository, RepositoryListing } from '../../platforms/forge-account.ts';
import type { RepositoryContext } from '../context.ts';
import { asKnownRepositories, reconciled } from './changes.ts';
import { recordChange } from './life-cycle.ts';
import { overrideFaults, unservedProblem, withWaitingTickets } from './problems.ts';

export interface ServedRepository extends Repository {
  readonly entry: ListedRepository;
}

export interface RegistryParts {
  readonly ledger: Ledger;
  readonly log: Logger;
  readonly redact: (text: string) => string;
  readonly hasTwoForges: boolean;
  /** Makes no request. */
  open(repository: ServedRepository): RepositoryContext;
}

/** The repositories that the ledger knows. Each one's context is made at its first use. */
export class Repositories {
  readonly #parts: RegistryParts;
  readonly #contexts = new Map<RepositoryKey, RepositoryContext>();
  /** The table as it stands, which only this class changes. */
  readonly #known: Map<RepositoryKey, RecordedRepository>;
  readonly #oneAtATime = pLimit(1);

  private constructor(parts: RegistryParts, known: readonly RecordedRepository[]) {
    this.#parts = parts;
    this.#known = new Map(known.map((each) => [each.key, each]));
  }

  static async open(parts: RegistryParts): Promise<Repositories> {
    return new Repositories(parts, await recordedRepositories(parts.ledger.db));
  }

  /** By name. Those that are still unread are among them. */
  served(forge?: ForgeName): ServedRepository[] {
    return this.#on(forge)
      .flatMap(({ entry, ...each }) => (entry && isPolled(each) ? [{ ...each, entry }] : []))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** For the account's next listing. */
  known(forge: ForgeName): KnownRepository[] {
    return asKnownRepositories(this.#on(forge));
  }

  of(key: RepositoryKey): RepositoryContext {
    const repository = this.#known.get(key);
    if (!repository?.entry)
      throw new Error(`Steward does not serve ${repository?.name ?? key}. Add it to the settings again.`);
    const context = this.#contexts.get(key) ?? this.#parts.open({ ...repository, entry: repository.entry });
    this.#contexts.set(key, context);
    return context;
  }

  async ofTicket(id: string): Promise<RepositoryContext> {
    return this.of(await repositoryOfTicket(this.#parts.ledger.db, id));
  }

  /** A chat's thread has none. */
  ofThread(thread: ThreadId): RepositoryContext | undefined {
    const key = repositoryOf(thread);
    return key === undefined ? undefined : this.of(key);
  }

  /** Brings the ledger in step with an account's whole listing. It writes nothing if that shows nothing new. */
  reconcile(forge: ForgeName, listing: Pick<RepositoryListing, 'repositories' | 'problems'>): Promise<void> {
    return this.#oneAtATime(async () => {
      const { repositories, refusals } = reconciled(
        forge,
        this.#on(forge),
        listing.repositories,
        this.#parts.hasTwoForges,
      );
      const changed = repositories.filter((each) => !isDeepStrictEqual(each, this.#known.get(each.key)));
      if (changed.length > 0) await this.#record(changed);
      await this.#showProblems(forge, [...listing.problems, ...refusals]);
    });
  }

  /** For a forge that did not answer at the start. */
  markUnread(forge: ForgeName): Promise<void> {
    return this.#oneAtATime(() => {
      const served = this.#on(forge).filter(({ state }) => state === 'served');
      return this.#record(served.map((each) => ({ ...each, state: 'unread' })));
    });
  }

  /** An unread repository has been read to its end. Its tickets go on in one transaction with `alongside`. */
  markRead(key: RepositoryKey, alongside?: (tx: Tx) => Promise<void>): Promise<void> {
    return this.#oneAtATime(async () => {
      const repository = this.#known.get(key);
      if (repository?.state === 'unread') await this.#record([{ ...repository, state: 'served' }], alongside);
    });
  }

  #on(forge: ForgeName | undefined): RecordedRepository[] {
    return [...this.#known.values()].filter((each) => !forge || each.forge === forge);
  }

  async #record(
    changed: readonly RecordedRepository[],
    alongside?: (tx: Tx) => Promise<void>,
  ): Promise<void> {
    const { ledger, log } = this.#parts;
    await ledger.transact(async (tx) => {
      for (const each of changed) await recordChange(tx, this.#known.get(each.key), each);
      await alongside?.(tx);
    });
    for (const each of changed) {
      const { name = each.name, state = each.state, formerNames = [] } = this.#known.get(each.key) ?? {};
      if (name !== each.name) log.info(`${name} is now called ${each.name}.`);
      if (state !== each.state && each.state !== 'unread')
        log.info(`${each.name} is ${each.state === 'served' ? 'served again' : each.state}.`);
      // Its overrides go by name.
      if (name !== each.name || formerNames.length !== each.formerNames.length)
        this.#contexts.delete(each.key);
      this.#known.set(each.key, each);
    }
  }

  async #showProblems(forge: ForgeName, said: readonly string[]): Promise<void> {
    const { ledger, redact } = this.#parts;
    const { db, options } = ledger;
    const overrides = ((options.saved ?? options).repositories ?? []).filter((each) => each.forge === forge);
    const waiting = [];
    for (const repository of await repositoriesWithOpenTickets(db)) {
      if (repository.forge === forge && !isPolled(repository))
        waiting.push({ repository, tickets: await openTicketIds(db, repository.key) });
    }
    const messages = [
      ...withWaitingTickets(said, waiting),
      ...overrideFaults(overrides, this.#on(forge), said).map(({ message }) => message),
    ];
    const problems = messages.map((message) => unservedProblem(forge, redact(message), this.#on(forge)));
    await replaceProblems(db, `repositories/${forge}`, problems);
  }
}
