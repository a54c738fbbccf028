import type { RepositoryKey } from '../../../domain/repository.ts';
import type { ListedRepository } from '../../forge-account.ts';
import type { HintReceiver } from '../../source.ts';
import { RepositoryIds } from '../ids.ts';
import type { AccountAdapter, ConnectedRepository } from './adapter.ts';

interface AccountRepository {
  readonly key: RepositoryKey;
  entry: ListedRepository;
  connected?: ConnectedRepository;
}

/** An account's repositories that have a key, by the forge's number. Each is connected at its first use. */
export class ServedRepositories {
  readonly #adapter: AccountAdapter;
  readonly #all = new Map<number, AccountRepository>();
  #listed: ReadonlySet<number> = new Set();
  #receiver: HintReceiver | undefined;

  constructor(adapter: AccountAdapter) {
    this.#adapter = adapter;
  }

  add(entry: ListedRepository, key: RepositoryKey): AccountRepository {
    const served = this.#all.get(entry.number) ?? { key, entry };
    this.#all.set(entry.number, served);
    return served;
  }

  open(entry: ListedRepository, key: RepositoryKey): ConnectedRepository {
    const served = this.add(entry, key);
    if (!served.connected) {
      served.connected = this.#adapter.open(served.entry, new RepositoryIds(this.#adapter.name, key));
      this.#repeatHints(served);
    }
    return served.connected;
  }

  /** Nothing for one that is archived or no longer listed. */
  withNumber(number: number): ConnectedRepository | undefined {
    const served = this.#listed.has(number) ? this.#all.get(number) : undefined;
    return served && this.open(served.entry, served.key);
  }

  update(entries: readonly ListedRepository[]): void {
    this.#listed = new Set(entries.flatMap(({ number, archived }) => (archived ? [] : number)));
    for (const entry of entries) {
      const served = this.#all.get(entry.number);
      if (served) served.entry = entry;
      served?.connected?.update(entry);
    }
  }

  /** With nothing, no hint is sent or repeated any more. */
  sendHintsTo(receiver: HintReceiver | undefined): void {
    this.#receiver = receiver;
    for (const served of this.#all.values()) this.#repeatHints(served);
  }

  #repeatHints({ key, connected }: AccountRepository): void {
    const receiver = this.#receiver;
    if (receiver) connected?.connection.repeater.start((hint) => receiver.notify(hint, key));
    else connected?.connection.repeater.stop();
  }
}
