import { z } from 'zod';
import type { RepositoryClient } from '../shared/connection.ts';
import { ForgeError, redirects } from '../shared/forge-error.ts';
import type { WebFetch } from '../shared/web-fetch.ts';
import { type Write, WriteLane } from '../shared/write-lane.ts';
import type { Permit } from '../source.ts';
import { understood } from './github-error.ts';
import { type Repository, repositorySchema } from './payloads.ts';
import { githubIds } from './references.ts';
import type { Answer, GitHubCall, GitHubTransport } from './transport.ts';

export type ReadOptions = Pick<GitHubCall, 'query' | 'fresh' | 'signal'>;
export interface ListPage {
  readonly items: readonly unknown[];
  readonly hasNext: boolean;
}

const graphqlAnswer = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).default([]),
});

/** One repository's API. A path without a leading slash is inside the repository, whatever it is called now. */
export class Client implements RepositoryClient {
  readonly ids = githubIds;
  readonly #transport: GitHubTransport;
  readonly #lane: WriteLane;
  #repository: Repository;
  #serverTime = 0;

  constructor(transport: GitHubTransport, repository: Repository, writeInterval: number) {
    this.#transport = transport;
    this.#repository = repository;
    this.#lane = new WriteLane(writeInterval, () => transport.limit.check());
  }

  /** For addresses outside the API. It sends no token. */
  get fetch(): WebFetch {
    return this.#transport.fetch;
  }

  /** As last read. */
  get repository(): Repository {
    return this.#repository;
  }

  /** GitHub's clock at its latest answer, in seconds. */
  get now(): number {
    return this.#serverTime;
  }

  async readRepository(reading: ReadOptions = {}): Promise<Repository> {
    const path = `/repositories/${this.#repository.id}`;
    this.#repository = await this.get(repositorySchema, path, reading);
    return this.#repository;
  }

  async get<T>(schema: z.ZodType<T>, path: string, reading: ReadOptions = {}): Promise<T> {
    const { data } = await this.#request({ method: 'GET', path, ...reading });
    return understood(schema, data, `answer for ${path}`);
  }

  /** `field` names the list where GitHub wraps it in an object. */
  async page(path: string, reading: ReadOptions, field?: string): Promise<ListPage> {
    const { data, headers } = await this.#request({ method: 'GET', path, ...reading });
    const list = field ? understood(z.record(z.string(), z.unknown()), data, `list of ${path}`)[field] : data;
    const items = understood(z.array(z.unknown()), list, `list of ${path}`);
    // A full page stays unchanged as items are appended, so its kept Link header may be out of date.
    const hasNext = items.length === reading.query?.per_page || String(headers.link).includes('rel="next"');
    return { items, hasNext };
  }

  async list(path: string, reading: ReadOptions = {}, field?: string): Promise<unknown[]> {
    const all: unknown[] = [];
    for (let page = 1; ; page++) {
      const query = { ...reading.query, per_page: 100, page };
      const { items, hasNext } = await this.page(path, { ...reading, query }, field);
      all.push(...items);
      if (!hasNext) return all;
    }
  }

  /** Where GitHub sends a download. */
  async locate(path: string, reading: ReadOptions): Promise<string> {
    const { headers } = await this.#request({ method: 'GET', path, ...reading });
    return understood(z.url(), headers.location, `address for ${path}`);
  }

  /** Gives what data there is. Only errors that may pass are thrown. */
  async graphql(query: string, variables: object, signal?: AbortSignal): Promise<unknown> {
    const answer = await this.#request({
      method: 'POST',
      path: '/graphql',
      body: { query, variables },
      signal,
    });
    const { data, errors } = understood(graphqlAnswer, answer.data, 'GraphQL answer');
    if (errors.some(({ type }) => type?.startsWith('RATE_LIMIT')))
      throw this.#transport.limit.hit(answer.headers);
    const passing = errors.find(({ type = '' }) => !/NOT_FOUND|FORBIDDEN|INSUFFICIENT_SCOPES/.test(type));
    if (passing) throw new ForgeError(`GitHub's GraphQL API failed: ${passing.message}`, { kind: 'unclear' });
    return data;
  }

  inWriteLane<T>(permit: Permit | undefined, work: (write: Write) => Promise<T>): Promise<T> {
    return this.#lane.take(permit, async (call) => (await this.#request(call)).data, work);
  }

  async #request(call: GitHubCall): Promise<Answer> {
    const name = this.#repository.full_name;
    const inRepository = !call.path.startsWith('/');
    const path = inRepository ? `/repos/${name}/${call.path}` : call.path;
    const answer = await this.#transport.request({ ...call, path });
    this.#serverTime = Date.parse(String(answer.headers.date)) / 1000 || this.#serverTime;
    if (!redirects.includes(answer.status)) return answer;

    // A redirect stores nothing, so even a write can be repeated under the repository's new name.
    const renamed = inRepository && (await this.readRepository({ signal: call.signal })).full_name !== name;
    if (renamed) return this.#request(call);
    throw new ForgeError(`${path} was transferred to another repository`, { kind: 'gone' }, 301);
  }
}
