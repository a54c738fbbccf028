import type { Person } from '../../domain/person.ts';
import { type ForgeName, idPrefixOf, type RepositoryKey, repositoryOf } from '../../domain/repository.ts';
import type { ThreadId } from '../../domain/thread.ts';

/** Makes and reads the ids of one repository's threads and triggers. */
export class RepositoryIds {
  readonly source: ForgeName;
  readonly key: RepositoryKey;
  /** Also whoever did something that the forge puts no name to. */
  readonly deletedAccount: Person;
  readonly #prefix: string;

  constructor(source: ForgeName, key: RepositoryKey = source) {
    this.source = source;
    this.key = key;
    this.deletedAccount = { source, id: '0', login: 'ghost', kind: 'deleted' };
    this.#prefix = idPrefixOf(key);
  }

  of(name: string): string {
    return this.#prefix + name;
  }

  /** What `of` was given. Empty for an id from elsewhere. */
  nameIn(id: string): string {
    return repositoryOf(id) === this.key ? id.slice(this.#prefix.length) : '';
  }

  thread(number: number): ThreadId {
    return this.of(String(number));
  }

  commitThread(commit: string): ThreadId {
    return this.of(`commit-${commit}`);
  }

  opening(number: number): string {
    return this.of(`issue:${number}`);
  }

  comment(id: number): string {
    return this.of(`comment:${id}`);
  }

  review(id: number): string {
    return this.of(`review:${id}`);
  }

  numberOf(thread: ThreadId): number | undefined {
    const name = this.nameIn(thread);
    return /^\d+$/.test(name) ? Number(name) : undefined;
  }

  commitOf(thread: ThreadId): string | undefined {
    return /^commit-([\da-f]+)$/.exec(this.nameIn(thread))?.[1];
  }
}
