import { Client } from '@larksuiteoapi/node-sdk';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { malformed, silentLogger, unanswered, withoutSecrets } from '../chat/chat-error.ts';
import { isRateLimit } from '../source-error.ts';
import type { FeishuOptions } from './api.ts';
import { errorFor } from './feishu-error.ts';

export interface FeishuCall {
  /** Completes "Could not …". */
  readonly doing: string;
  /** Below `/open-apis/`. */
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  /** Without it, a call with a body is a POST, and any other a GET. */
  readonly method?: 'PUT' | 'DELETE';
  readonly body?: object;
  readonly signal?: AbortSignal | undefined;
}

const response = z.object({
  status: z.number().default(200),
  data: z.unknown(),
  headers: z.looseObject({
    date: z.string().optional(),
    'x-ogw-ratelimit-reset': z.coerce.number().positive().optional().catch(undefined),
  }),
});
const failure = z.object({ code: z.string().optional(), response: response.optional() }).catch({});
const verdict = z.object({ code: z.number(), msg: z.string().catch('') });
const longestWaitSeconds = 300;

/** One request through the SDK. Its errors hold the secret and the token, so none of them leaves here. */
export class FeishuTransport {
  /** By Feishu's clock, the second in which it last answered. */
  answeredAt = Date.now();
  readonly #options: FeishuOptions;
  #client: Client | undefined;
  /** For a rate limit that names no time, by what was refused. It doubles until that gets through. */
  readonly #waitSeconds = new LRUCache<string, number>({ max: 100 });

  constructor(options: FeishuOptions) {
    this.#options = options;
  }

  async request(call: FeishuCall, token?: string): Promise<unknown> {
    const { status, data, headers } = await this.#exchange(call, token);
    this.answeredAt = Date.parse(headers.date ?? '') || Date.now();
    const { code, msg } = verdict.safeParse(data).data ?? { code: -1, msg: '' };
    const wait = this.#waitSeconds.get(call.doing) ?? 1;
    this.#waitSeconds.delete(call.doing);
    if (status < 300 && code === 0) return data;
    if (status < 300 && code === -1) throw malformed(`${call.doing} on Feishu`);
    const words = withoutSecrets(msg, [this.#options.appSecret, token]);
    const error = errorFor(call.doing, {
      status,
      code,
      words,
      reset: headers['x-ogw-ratelimit-reset'] ?? wait,
    });
    if (isRateLimit(error)) this.#waitSeconds.set(call.doing, Math.min(2 * wait, longestWaitSeconds));
    throw error;
  }

  async #exchange(call: FeishuCall, token: string | undefined): Promise<z.output<typeof response>> {
    const { appId, appSecret, domain, requestTimeout } = this.#options;
    // The SDK's own token requests have no time limit, and it goes on using a token that Feishu refuses.
    this.#client ??= new Client({ appId, appSecret, domain, logger: silentLogger, disableTokenCache: true });
    const deadline = AbortSignal.timeout(requestTimeout);
    const request = {
      method: call.method ?? (call.body ? 'POST' : 'GET'),
      url: `/open-apis/${call.path}`,
      params: call.query,
      data: call.body,
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      signal: call.signal ? AbortSignal.any([call.signal, deadline]) : deadline,
      $return_headers: true,
    };
    try {
      return response.parse(await this.#client.request(request));
    } catch (error) {
      const { code = 'no answer', response: answer } = failure.parse(error);
      if (answer && answer.status >= 300) return answer;
      const cause = deadline.aborted ? `no answer in ${requestTimeout} ms` : code;
      throw unanswered(`${call.doing} on Feishu`, cause, domain);
    }
  }
}
