import { z } from 'zod';
import type { RepositoryClient } from '../shared/connection.ts';
import { ForgeError, redirects } from '../shared/forge-error.ts';
import type { RepositoryIds } from '../shared/ids.ts';
import type { WebFetch } from '../shared/web-fetch.ts';
import type { Write, WriteCall } from '../shared/write-lane.ts';
import type { Permit } from '../source.ts';
import type { SpareWrites } from '../spare-writes.ts';
import { GitHubApi, type ReadOptions } from './api.ts';
import { understood } from './github-error.ts';
import type { GitHubAccess } from './identity.ts';
import { type Repository, repositorySchema } from './payloads.ts';
import type { Answer, GitHubCall } from './transport.ts';

export type { ReadOptions };

/** One repository's API. A path without a leading slash is inside the repository, whatever it is called now. */
export class Client extends GitHubApi implements RepositoryClient {
  readonly ids: RepositoryIds;
  readonly #goesById: boolean;
  #access: GitHubAccess;
  #repository: Repository;

  /** By name, a redirect tells of a renaming at once. By id, no request can reach whoever takes the former name. */
  constructor(access: GitHubAccess, ids: RepositoryIds, repository: Repository, goesById: boolean) {
    super(access.transport);
    this.ids = ids;
    this.#goesById = goesById;
    this.#access = access;
    this.#repository = repository;
  }

  /** A transfer, or installing an App again, puts a repository under another installation. */
  update(access: GitHubAccess, repository: Repository): void {
    this.transport = access.transport;
    this.#access = access;
    this.#repository = repository;
  }

  get access(): GitHubAccess {
    return this.#access;
  }

  /** For addresses outside the API. It sends no token. */
  get fetch(): WebFetch {
    return this.transport.server.fetch;
  }

  /** As last read. */
  get repository(): Repository {
    return this.#repository;
  }

  /** GitHub's clock at its latest answer, in seconds. */
  get now(): number {
    return this.transport.server.now;
  }

  async readRepository(reading: ReadOptions = {}): Promise<Repository> {
    const path = `/repositories/${this.#repository.id}`;
    const repository = await this.get(repositorySchema, path, reading);
    this.#repository = repository;
    return repository;
  }

  /** Where GitHub sends a download. */
  async locate(path: string, reading: ReadOptions): Promise<string> {
    const { headers } = await this.request({ method: 'GET', path, ...reading });
    return understood(z.url(), headers.location, `address for ${path}`);
  }

  inWriteLane<T>(permit: Permit | undefined, work: (write: Write) => Promise<T>): Promise<T> {
    const send = async (call: GitHubCall): Promise<unknown> => (await this.request(call)).data;
    return this.#access.lane.take(this.#repository.id, permit, send, work);
  }

  get spareWrites(): SpareWrites {
    return this.#access.lane.spareWrites;
  }

  writeAside(call: WriteCall): Promise<unknown> {
    return this.request(call);
  }

  protected override async request(call: GitHubCall): Promise<Answer> {
    const name = this.#repository.full_name;
    const inRepository = !call.path.startsWith('/');
    const home = this.#goesById ? `/repositories/${this.#repository.id}` : `/repos/${name}`;
    const path = inRepository ? `${home}/${call.path}` : call.path;
    const answer = await this.transport.request({ ...call, path });
    if (!redirects.includes(answer.status)) return answer;

    // A redirect stores nothing, so even a write can be repeated under the repository's new name.
    const renamed = inRepository && (await this.readRepository({ signal: call.signal })).full_name !== name;
    if (renamed) return this.request(call);
    throw new ForgeError(`${path} was transferred to another repository`, { kind: 'gone' }, 301);
  }
}
