import assert from 'node:assert/strict';
import { Expectations } from './driver/expectations.ts';
import type { Handle, ThreadHandle } from './driver/handles.ts';
import { RepositoryHandle } from './driver/repository.ts';
import { Server } from './http/server.ts';
import { App } from './state/app.ts';
import type { Files } from './state/git.ts';
import { createRepository } from './state/lifecycle.ts';
import { stamp } from './state/records.ts';
import { removeThread, transferThread } from './state/threads.ts';
import { firstFiles, STEWARD, World, type AccountOptions } from './state/world.ts';

export type { Actor } from './driver/actor.ts';
export type { PostHandle, PullHandle, ThreadHandle } from './driver/handles.ts';
export type { RepositoryHandle } from './driver/repository.ts';
export type { Fault, Match, SeenRequest } from './http/faults.ts';

interface NewRepository {
  isPrivate?: boolean;
  /** Those of its first commit, or null for an empty repository. */
  files?: Files | null;
  /** Starts with the same branches and commits as this one. */
  copyOf?: RepositoryHandle;
}

/** A running stand-in for GitHub, with which a story plays everyone but Steward. It is also the handle of `acme/docs`. */
export class GitHub extends RepositoryHandle {
  readonly url: string;
  readonly faults: Server['faults'];
  /** Uploads to posts, and LFS objects. */
  readonly storage: Server['storage'];
  /** The journal of what arrived over HTTP, git included. */
  readonly requests: Server['requests'];
  readonly #server: Server;
  readonly #world: Server['world'];
  readonly #expectations: Expectations;

  constructor(server: Server) {
    const expectations = new Expectations(server.world);
    super(server.api, server.world.main, expectations);
    this.url = server.world.url;
    this.faults = server.faults;
    this.storage = server.storage;
    this.requests = server.requests;
    this.#server = server;
    this.#world = server.world;
    this.#expectations = expectations;
  }

  /** Throws if any answer broke GitHub's schemas, or a fault's hook threw. */
  async close() {
    await this.#world.events.idle();
    return this.#server.close();
  }

  /** The handle of another repository, by its present or a former name. */
  in(fullName: string) {
    const repository = this.#world.repository(fullName) ?? assert.fail(`There is no repository ${fullName}`);
    return new RepositoryHandle(this.#server.api, repository, this.#expectations);
  }

  /** Private, with the people and rights of `acme/docs`. It costs nothing until its git data is used. */
  addRepository(
    fullName: string,
    { isPrivate = true, files = firstFiles(fullName), copyOf }: NewRepository = {},
  ) {
    const [owner, name] = fullName.split('/');
    const options = { isPrivate, files: files && !copyOf ? files : undefined };
    const repository = createRepository(
      this.#world,
      this.#world.owner(owner),
      name,
      options,
      this.account('owner'),
    );
    if (copyOf) repository.copyBranches(copyOf.record);
    return this.in(fullName);
  }

  /** Makes the account's token a fine-grained one for these repositories. Without them, it is for all again. */
  narrowToken(login: string, fullNames?: string[]) {
    const [{ narrowTokens }, account] = [this.#world, this.account(login)];
    if (fullNames) narrowTokens.set(account, new Set(fullNames.map((name) => this.in(name).record)));
    else narrowTokens.delete(account);
  }

  /** In any repository. */
  assertNothingElse() {
    this.#expectations.assertNothingElse();
  }

  /** How many of an account's requests counted against its quota. */
  charged(login = STEWARD) {
    return this.#world.charged.get(this.account(login)) ?? 0;
  }

  deleteIssue({ record }: ThreadHandle) {
    removeThread(record, 'deleted');
  }

  transferIssue({ record }: ThreadHandle, to?: RepositoryHandle) {
    transferThread(record, to?.record);
  }

  /** Moves an item's stamps back, as if it had taken that long to show up. */
  backdate({ record }: Handle, seconds: number) {
    const earlier = (time: string) => stamp(Date.parse(time) - seconds * 1000);
    record.createdAt = earlier(record.createdAt);
    record.updatedAt = earlier(record.updatedAt);
    if ('submittedAt' in record && record.submittedAt) record.submittedAt = earlier(record.submittedAt);
  }

  /** Installs a GitHub App, whose bot account counts as Steward, on all of this owner's repositories or the named ones. */
  installApp(slug = 'steward-app', only?: string[]) {
    const account = this.#world.addAccount(`${slug}[bot]`, { permission: 'write', isSteward: true });
    const app = (this.#world.app = new App(this.#world, slug, account));
    app.install(this.record.owner.login, only);
    return app;
  }

  /** From now on, what happens in the organisation's repositories, and to them, is delivered to this URL. */
  addOrganisationWebhook(url: string, secret: string, organisation = 'acme') {
    return this.#world.events.addWebhook(url, secret, {
      type: 'organization',
      of: this.account(organisation),
    });
  }

  /** The same for all that the App is installed on, and for changes to its installations. */
  addAppWebhook(url: string, secret: string) {
    const app = this.#world.app ?? assert.fail('There is no App; call installApp first');
    return this.#world.events.addWebhook(url, secret, { type: 'integration', of: app });
  }

  /** For a login that exists, changes its permission. */
  addAccount(login: string, options?: AccountOptions) {
    return this.#world.addAccount(login, options);
  }

  /** What the account wrote stays, with `user: null`. */
  deleteAccount(login: string) {
    this.account(login).deleted = true;
  }

  addToTeam(team: string, login: string) {
    const [{ teams }, key] = [this.#world, team.toLowerCase()];
    teams.set(key, new Set(teams.get(key)).add(this.account(login)));
  }

  removeFromTeam(team: string, login: string) {
    this.#world.teams.get(team.toLowerCase())?.delete(this.account(login));
  }
}

/** With `empty`, the repository has no commit yet. */
export async function startGitHub({ port = 0, empty = false } = {}): Promise<GitHub> {
  const server = new Server(new World({ empty }));
  await server.listen(port);
  return new GitHub(server);
}
