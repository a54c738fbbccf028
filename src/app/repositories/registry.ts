import {
  type ForgeName,
  type Repository,
  type RepositoryKey,
  repositoryOf,
} from '../../domain/repository.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Db } from '../../ledger/database.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { repositoryOfTicket } from '../../ledger/tickets.ts';
import type { RepositoryContext } from '../context.ts';

/** The repositories that the ledger knows. Each one's context is made at its first use, with no request. */
export class Repositories {
  readonly #db: Db;
  readonly #open: (repository: Repository) => RepositoryContext;
  readonly #contexts = new Map<RepositoryKey, RepositoryContext>();
  #known = new Map<RepositoryKey, Repository>();

  constructor(db: Db, open: (repository: Repository) => RepositoryContext) {
    this.#db = db;
    this.#open = open;
  }

  async load(): Promise<void> {
    this.#known = new Map((await allRepositories(this.#db)).map((each) => [each.key, each]));
  }

  /** By name. */
  served(forge?: ForgeName): Repository[] {
    return [...this.#known.values()].filter(
      (each) => each.state === 'served' && (!forge || each.forge === forge),
    );
  }

  of(key: RepositoryKey): RepositoryContext {
    const repository = this.#known.get(key);
    if (!repository) throw new Error(`The ledger has no repository with the key ${key}.`);
    const context = this.#contexts.get(key) ?? this.#open(repository);
    this.#contexts.set(key, context);
    return context;
  }

  async ofTicket(id: string): Promise<RepositoryContext> {
    return this.of(await repositoryOfTicket(this.#db, id));
  }

  /** A chat's thread has none. */
  ofThread(thread: ThreadId): RepositoryContext | undefined {
    const key = repositoryOf(thread);
    return key === undefined ? undefined : this.of(key);
  }
}
