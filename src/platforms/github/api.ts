import { z } from 'zod';
import { ForgeError } from '../shared/forge-error.ts';
import { understood } from './github-error.ts';
import type { Answer, AnswerHeaders, GitHubCall, GitHubTransport } from './transport.ts';

export type ReadOptions = Pick<GitHubCall, 'query' | 'fresh' | 'accept' | 'signal' | 'followRedirects'>;
export interface ListPage {
  readonly items: readonly unknown[];
  readonly hasNext: boolean;
  readonly headers: AnswerHeaders;
}

const lowShare = 0.1;

const graphqlAnswer = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).default([]),
});

/** Reads objects, lists and GraphQL with one credential. */
export class GitHubApi {
  transport: GitHubTransport;

  constructor(transport: GitHubTransport) {
    this.transport = transport;
  }

  async get<T>(schema: z.ZodType<T>, path: string, reading: ReadOptions = {}): Promise<T> {
    const { data } = await this.request({ method: 'GET', path, ...reading });
    return understood(schema, data, `answer for ${path}`);
  }

  /** `field` names the list where GitHub wraps it in an object. */
  async page(path: string, reading: ReadOptions, field?: string): Promise<ListPage> {
    const { data, headers } = await this.request({ method: 'GET', path, ...reading });
    const list = field ? understood(z.record(z.string(), z.unknown()), data, `list of ${path}`)[field] : data;
    const items = understood(z.array(z.unknown()), list, `list of ${path}`);
    // A full page stays unchanged as items are appended, so its kept Link header may be out of date.
    const hasNext = items.length === reading.query?.per_page || String(headers.link).includes('rel="next"');
    return { items, hasNext, headers };
  }

  async *pages(path: string, reading: ReadOptions = {}, field?: string): AsyncGenerator<ListPage, void> {
    for (let page = 1, hasNext = true; hasNext; page++) {
      const query = { ...reading.query, per_page: 100, page };
      const read = await this.page(path, { ...reading, query }, field);
      hasNext = read.hasNext;
      yield read;
    }
  }

  list(path: string, reading: ReadOptions = {}, field?: string): Promise<unknown[]> {
    return this.listParsed((items) => items, path, reading, field);
  }

  /** Of a long list, only what `parse` makes of each page stays in memory. */
  async listParsed<T>(
    parse: (items: readonly unknown[]) => readonly T[],
    path: string,
    reading: ReadOptions = {},
    field?: string,
  ): Promise<T[]> {
    const all: T[] = [];
    for await (const { items } of this.pages(path, reading, field)) all.push(...parse(items));
    return all;
  }

  /** Gives what data there is. Only errors that may pass are thrown. */
  async graphql(query: string, variables: object, signal?: AbortSignal): Promise<unknown> {
    const { data, failure } = await this.graphqlInPart(query, variables, signal);
    if (failure) throw failure;
    return data;
  }

  /** Gives what data there is, beside the first error that may pass. The parts that failed are null. */
  async graphqlInPart(
    query: string,
    variables: object,
    signal?: AbortSignal,
  ): Promise<{ data: unknown; failure?: ForgeError }> {
    const answer = await this.request({
      method: 'POST',
      path: '/graphql',
      body: { query, variables },
      isRead: true,
      signal,
    });
    const quota = (name: string): number => Number(answer.headers[`x-ratelimit-${name}`]);
    if (
      answer.headers['x-ratelimit-resource'] === 'graphql' &&
      quota('remaining') < quota('limit') * lowShare
    )
      this.transport.pointsLowUntil = quota('reset');
    const { data, errors } = understood(graphqlAnswer, answer.data, 'GraphQL answer');
    if (errors.some(({ type }) => type?.startsWith('RATE_LIMIT')))
      throw this.transport.limit.hit(answer.headers);
    const passing = errors.find(({ type = '' }) => !/NOT_FOUND|FORBIDDEN|INSUFFICIENT_SCOPES/.test(type));
    const message = passing && `GitHub's GraphQL API failed: ${passing.message}`;
    return { data, failure: message ? new ForgeError(message, { kind: 'unclear' }) : undefined };
  }

  protected request(call: GitHubCall): Promise<Answer> {
    return this.transport.request(call);
  }
}
