import { z } from 'zod';
import type { ChatOptions } from '../chat/adapter.ts';
import { ChatError, hasCode, isRefusal, malformed } from '../chat/chat-error.ts';
import { ChatLane } from '../chat/lane.ts';
import { download } from '../shared/attachments.ts';
import { openWebFetch } from '../shared/web-fetch.ts';
import { isRateLimit } from '../source-error.ts';
import type { Permit } from '../source.ts';
import { codes } from './feishu-error.ts';
import { type FeishuCall, FeishuTransport } from './transport.ts';

export interface FeishuOptions extends ChatOptions {
  readonly appId: string;
  /** Empty when it is not set, which is a problem of this source and no reason to stop the others. */
  readonly appSecret: string;
  /** The address of the open API. */
  readonly domain: string;
}

/** The two ids under which Feishu shows Steward. */
export interface Bot {
  readonly appId: string;
  readonly openId: string;
}

const grant = z.object({ tenant_access_token: z.string(), expire: z.number() });
const botInfo = z.object({ bot: z.object({ open_id: z.string() }) });
const page = z.object({
  data: z.object({
    items: z.array(z.unknown()).nullish(),
    has_more: z.boolean().optional(),
    page_token: z.string().optional(),
  }),
});
const tokenMargin = 5 * 60_000;

/** Feishu's REST API, with the token, paging and the pace of writes inside. */
export class Api {
  readonly options: FeishuOptions;
  readonly lane: ChatLane;
  readonly #transport: FeishuTransport;
  #token: { readonly value: string; readonly until: number } | undefined;
  #bot: Bot | undefined;

  constructor(options: FeishuOptions) {
    this.options = options;
    this.#transport = new FeishuTransport(options);
    this.lane = new ChatLane(options.writeInterval);
  }

  get answeredAt(): number {
    return this.#transport.answeredAt;
  }

  async bot(signal?: AbortSignal): Promise<Bot> {
    if (this.#bot) return this.#bot;
    const { bot } = await this.call(botInfo, { doing: "read the app's bot", path: 'bot/v3/info', signal });
    return (this.#bot = { appId: this.options.appId, openId: bot.open_id });
  }

  async call<T>(schema: z.ZodType<T>, call: FeishuCall): Promise<T> {
    const attempt = async (): Promise<unknown> =>
      this.#transport.request(call, await this.#signIn(call.signal));
    const answer = await attempt().catch((error: unknown) => {
      if (!hasCode(error, codes.badToken)) throw error;
      this.#token = undefined;
      return attempt();
    });
    return understood(schema, answer, call);
  }

  /** Past the SDK, which would hold a file of any size. */
  async download(path: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const headers = { authorization: `Bearer ${await this.#signIn(signal)}` };
    return download(openWebFetch(), `${this.options.domain}/open-apis/${path}`, { headers, signal });
  }

  /** Pages by hand, since the SDK's iterators take an error for the end of the list. */
  async *list(call: FeishuCall): AsyncGenerator<unknown> {
    for (let token: string | undefined; ;) {
      const { data } = await this.call(page, { ...call, query: { ...call.query, page_token: token } });
      yield* data.items ?? [];
      if (!data.has_more) return;
      if (!data.page_token || data.page_token === token) throw malformed(`${call.doing} on Feishu`);
      token = data.page_token;
    }
  }

  write<T>(schema: z.ZodType<T>, call: FeishuCall, permit?: Permit): Promise<T> {
    return this.lane.write((signal) => this.call(schema, { ...call, signal }), permit);
  }

  /** Whatever goes wrong here, the call that needed the token was never sent. */
  async #signIn(signal: AbortSignal | undefined): Promise<string> {
    if (this.#token && Date.now() < this.#token.until) return this.#token.value;
    const { appId, appSecret } = this.options;
    if (!appSecret) {
      const fix = "Export the app's secret or put it in .env, then restart.";
      throw new ChatError(`FEISHU_APP_SECRET is not set. ${fix}`, { kind: 'refused' });
    }
    const body = { app_id: appId, app_secret: appSecret };
    const call = { doing: 'sign in', path: 'auth/v3/tenant_access_token/internal', body, signal };
    try {
      const { tenant_access_token: value, expire } = understood(
        grant,
        await this.#transport.request(call),
        call,
      );
      this.#token = { value, until: Date.now() + expire * 1000 - tokenMargin };
      return value;
    } catch (error) {
      if (!(error instanceof ChatError) || isRateLimit(error)) throw error;
      const fix = isRefusal(error) ? ' Check feishu.appId, feishu.domain and FEISHU_APP_SECRET.' : '';
      throw new ChatError(error.message + fix, { kind: 'refused' });
    }
  }
}

function understood<T>(schema: z.ZodType<T>, answer: unknown, call: FeishuCall): T {
  const parsed = schema.safeParse(answer);
  if (parsed.success) return parsed.data;
  throw malformed(`${call.doing} on Feishu`);
}
