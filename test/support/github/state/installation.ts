import assert from 'node:assert/strict';
import { nextId, stamp, type Account } from './records.ts';
import type { Repository } from './repository.ts';
import type { World } from './world.ts';

/** The App as one owner has installed it. */
export class Installation {
  readonly id = nextId();
  readonly createdAt = stamp();
  readonly owner: Account;
  suspendedAt?: string;
  readonly #world: World;
  readonly #selected?: Set<Repository>;

  constructor(world: World, owner: Account, only?: string[]) {
    this.#world = world;
    this.owner = owner;
    this.#selected = only && new Set(only.map((name) => this.#named(name)));
  }

  get selection() {
    return this.#selected ? 'selected' : 'all';
  }

  covers(repository: Repository) {
    return repository.owner === this.owner && (this.#selected?.has(repository) ?? true);
  }

  repositories() {
    return this.#world.repositories.filter((repository) => this.covers(repository));
  }

  add(fullName: string) {
    this.#select(fullName, 'added');
  }

  remove(fullName: string) {
    this.#select(fullName, 'removed');
  }

  /** While suspended it is still listed, but gets no token and no events. */
  suspend(isSuspended = true) {
    this.suspendedAt = isSuspended ? stamp() : undefined;
    this.#world.events.installation(this, isSuspended ? 'suspend' : 'unsuspend');
  }

  #select(fullName: string, action: 'added' | 'removed') {
    assert.ok(this.#selected, 'This installation is for all repositories; install it on named ones');
    const repository = this.#named(fullName);
    if (action === 'added') this.#selected.add(repository);
    else this.#selected.delete(repository);
    this.#world.events.selection(this, action, repository);
  }

  #named(fullName: string) {
    return this.#world.repository(fullName) ?? assert.fail(`There is no repository ${fullName}`);
  }
}
