import type { z } from 'zod';
import type { Reading, RepositoryClient } from '../shared/connection.ts';
import { answered, ForgeError, redirects } from '../shared/forge-error.ts';
import type { RepositoryIds } from '../shared/ids.ts';
import type { Write, WriteCall } from '../shared/write-lane.ts';
import type { Permit } from '../source.ts';
import type { SpareWrites } from '../spare-writes.ts';
import {
  anyList,
  listPages,
  type ListReading,
  type GiteaApi,
  type GiteaAnswer,
  type GiteaCall,
  understood,
} from './api.ts';
import { type GiteaRepository, repositorySchema } from './payloads.ts';
import type { GiteaSchemas } from './schemas.ts';

/** One repository's API. */
export class GiteaClient implements RepositoryClient {
  readonly api: GiteaApi;
  readonly ids: RepositoryIds;
  readonly schemas: GiteaSchemas;
  readonly #distrustsName: boolean;
  #repository: GiteaRepository;

  constructor(api: GiteaApi, ids: RepositoryIds, repository: GiteaRepository, distrustsName: boolean) {
    this.api = api;
    this.#distrustsName = distrustsName;
    this.ids = ids;
    this.schemas = api.schemas;
    this.#repository = repository;
  }

  update(repository: GiteaRepository): void {
    this.#repository = repository;
  }

  get repository(): GiteaRepository {
    return this.#repository;
  }

  get now(): number {
    return this.api.now;
  }

  async readRepository(reading: Reading = {}): Promise<GiteaRepository> {
    this.#repository = await this.get(repositorySchema, `/repositories/${this.#repository.id}`, reading);
    return this.#repository;
  }

  async get<T>(schema: z.ZodType<T>, path: string, reading: Reading = {}): Promise<T> {
    const { data } = await this.#request({ method: 'GET', path, ...reading });
    return understood(schema, data, `answer for ${path}`);
  }

  /**
   * One request. Without `page`, Gitea gives a thread's comments, reviews and timeline whole. Their pages are of no
   * use, since it drops what the reader may not see after cutting them.
   */
  async listOnce(path: string, reading: ListReading = {}): Promise<unknown[]> {
    const { data } = await this.#request({ method: 'GET', path, ...reading });
    return understood(anyList, data, `list of ${path}`);
  }

  listPages(path: string, reading: ListReading = {}): Promise<unknown[]> {
    return listPages((call) => this.#request(call), path, reading);
  }

  inWriteLane<T>(permit: Permit | undefined, work: (write: Write) => Promise<T>): Promise<T> {
    return this.api.lane.take(
      this.#repository.id,
      permit,
      async (call) => (await this.#request(call)).data,
      work,
    );
  }

  get spareWrites(): SpareWrites {
    return this.api.lane.spareWrites;
  }

  writeAside(call: WriteCall): Promise<unknown> {
    return this.#request(call);
  }

  /** Gitea has no paths by id, and another repository may have taken the name that was read last. */
  async presentName({ signal, checksName }: Reading): Promise<string> {
    if (!this.#distrustsName || checksName) return this.#repository.full_name;
    try {
      return (await this.readRepository({ signal })).full_name;
    } catch (error) {
      // The call that wanted the name was never sent, so nothing about it is unclear.
      const isUnclear = error instanceof ForgeError && error.fault.kind === 'unclear';
      throw isUnclear ? new ForgeError(error.message, { kind: 'refused' }) : error;
    }
  }

  async #request(call: GiteaCall): Promise<GiteaAnswer> {
    if (call.path.startsWith('/')) return this.api.request(call);
    const name = await this.presentName(call);
    const request = (part: GiteaCall): Promise<GiteaAnswer> =>
      this.api.request({ ...part, path: `/repos/${name}/${part.path}` });
    try {
      return await request(call);
    } catch (error) {
      // A redirect stores nothing, so even a write can be repeated under the repository's new name.
      if (answered(error, ...redirects)) {
        if ((await this.readRepository({ signal: call.signal })).full_name !== name)
          return this.#request(call);
        throw new ForgeError(error.message, { kind: 'refused' });
      }
      // Below an issue that does not exist, Gitea answers 500.
      const issue = answered(error, 500) ? /^issues\/\d+(?=\/)/.exec(call.path)?.[0] : undefined;
      const found = issue && (await request({ method: 'GET', path: issue }).catch((cause: unknown) => cause));
      throw answered(found, 404) ? found : error;
    }
  }
}
