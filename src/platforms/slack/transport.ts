import {
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import { z } from 'zod';
import { ChatError, malformed, silentLogger, unanswered } from '../chat/chat-error.ts';
import { openWebFetch } from '../shared/web-fetch.ts';
import type { SlackOptions } from './api.ts';
import { errorFor, tokenKinds } from './slack-error.ts';

export interface SlackCall {
  /** Completes "Could not …". */
  readonly doing: string;
  readonly method: string;
  readonly fields?: Readonly<Record<string, unknown>>;
  readonly signal?: AbortSignal | undefined;
}

export type TokenName = 'SLACK_BOT_TOKEN' | 'SLACK_APP_TOKEN';

export const logger = {
  ...silentLogger,
  setLevel: silentLogger.debug,
  setName: silentLogger.debug,
  getLevel: (): LogLevel => LogLevel.ERROR,
};

/** The SDK also takes a page that is no JSON for an error's code. */
const refusal = z.object({
  error: z.string().regex(/^\w{1,80}$/),
  needed: z
    .string()
    .regex(/^[\w:.,]{1,200}$/)
    .optional()
    .catch(undefined),
});
const systemError = z.object({ cause: z.object({ code: z.string() }) });

/** One request through the SDK, and never a second: by itself it would post again after a lost answer. */
export class SlackTransport {
  readonly fetch = openWebFetch();
  readonly #options: SlackOptions;
  /** How far Slack's clock is ahead of this machine's, less up to a second. */
  #ahead = 0;

  constructor(options: SlackOptions) {
    this.#options = options;
  }

  now(): number {
    return Date.now() + this.#ahead;
  }

  token(variable: TokenName): string {
    const token = variable === 'SLACK_BOT_TOKEN' ? this.#options.botToken : this.#options.appToken;
    if (token) return token;
    const fix = `Export ${tokenKinds[variable] ?? ''}, or put it in .env, then restart.`;
    throw new ChatError(`${variable} is not set. ${fix}`, { kind: 'refused' });
  }

  /** The SDK takes no signal for one call, so each has a client of its own. */
  async request({ doing, method, fields, signal }: SlackCall, variable: TokenName): Promise<unknown> {
    const client = new WebClient(this.token(variable), { ...this.clientOptions(signal), logger });
    return client.apiCall(method, fields).catch((error: unknown) => {
      throw this.errorOf(error, doing, variable);
    });
  }

  clientOptions(signal: AbortSignal | undefined): WebClientOptions {
    return {
      slackApiUrl: this.#options.apiUrl,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      timeout: this.#options.requestTimeout,
      fetch: async (url, { body, ...init } = {}) => {
        const response = await this.fetch(String(url), {
          ...init,
          body: typeof body === 'string' ? body : null,
          signal: AbortSignal.any([signal, init.signal].filter((one) => one !== undefined)),
        });
        this.#ahead = Date.parse(response.headers.get('date') ?? '') - Date.now() || 0;
        return response;
      },
    };
  }

  /** The SDK's own errors can hold a whole request or answer, so none of them leaves here. */
  errorOf(error: unknown, what: string, variable: TokenName): ChatError {
    const doing = `${what} on Slack`;
    if (error instanceof WebAPIRateLimitedError)
      return errorFor(doing, { code: 'ratelimited', variable, seconds: error.retryAfter });
    if (error instanceof WebAPIHTTPError) {
      const code = error.statusCode === 404 ? 'unknown_method' : `HTTP ${error.statusCode}`;
      return errorFor(doing, { code, variable });
    }
    if (error instanceof WebAPIRequestError) {
      const { apiUrl, requestTimeout } = this.#options;
      const silence =
        error.original.name === 'TimeoutError' ? `no answer in ${requestTimeout} ms` : 'no answer';
      return unanswered(doing, systemError.safeParse(error.original).data?.cause.code ?? silence, apiUrl);
    }
    if (!(error instanceof WebAPIPlatformError)) return malformed(doing);
    const said = refusal.safeParse(error.data).data;
    const seconds = error.data.response_metadata?.retryAfter;
    return said
      ? errorFor(doing, { code: said.error, needed: said.needed, variable, seconds })
      : malformed(doing);
  }
}
