import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { z } from 'zod';
import { download } from '../shared/attachments.ts';
import { openWebFetch } from '../shared/web-fetch.ts';
import { isRateLimit } from '../source-error.ts';
import type { Permit } from '../source.ts';
import { SpareWrites } from '../spare-writes.ts';
import { codes, FeishuError, hasCode, isRefusal } from './feishu-error.ts';
import { type FeishuCall, FeishuTransport, malformed } from './transport.ts';

/** Durations are in milliseconds. */
export interface FeishuOptions {
  readonly appId: string;
  /** Empty when it is not set, which is a problem of this source and no reason to stop the others. */
  readonly appSecret: string;
  /** The address of the open API. */
  readonly domain: string;
  /** Group chats in which every message is a trigger. */
  readonly readAll: readonly string[];
  /** How often history is read as a backstop to the long connection. */
  readonly pollInterval: number;
  /** The least time between writes. */
  readonly writeInterval: number;
  readonly settleTime: number;
  readonly requestTimeout: number;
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
  readonly spareWrites: SpareWrites;
  readonly #transport: FeishuTransport;
  #token: { readonly value: string; readonly until: number } | undefined;
  #bot: Bot | undefined;
  readonly #lane = pLimit(1);
  #nextWrite = 0;

  constructor(options: FeishuOptions) {
    this.options = options;
    this.#transport = new FeishuTransport(options);
    this.spareWrites = new SpareWrites(
      options.writeInterval,
      () => this.#lane.activeCount + this.#lane.pendingCount === 0 && performance.now() >= this.#nextWrite,
    );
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
      if (!data.page_token || data.page_token === token) throw malformed(call);
      token = data.page_token;
    }
  }

  /** Waits for its turn in the one lane of writes, and only then asks for the permit. */
  write<T>(schema: z.ZodType<T>, call: FeishuCall, permit?: Permit): Promise<T> {
    return this.#lane(async () => {
      await sleep(Math.max(0, this.#nextWrite - performance.now()));
      const signal = await permit?.();
      this.#nextWrite = performance.now() + this.options.writeInterval;
      return this.call(schema, { ...call, signal });
    });
  }

  /** Whatever goes wrong here, the call that needed the token was never sent. */
  async #signIn(signal: AbortSignal | undefined): Promise<string> {
    if (this.#token && Date.now() < this.#token.until) return this.#token.value;
    const { appId, appSecret } = this.options;
    if (!appSecret) {
      const fix = "Export the app's secret or put it in .env, then restart.";
      throw new FeishuError(`FEISHU_APP_SECRET is not set. ${fix}`, { kind: 'refused' });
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
      if (!(error instanceof FeishuError) || isRateLimit(error)) throw error;
      const fix = isRefusal(error) ? ' Check feishu.appId, feishu.domain and FEISHU_APP_SECRET.' : '';
      throw new FeishuError(error.message + fix, { kind: 'refused' });
    }
  }
}

function understood<T>(schema: z.ZodType<T>, answer: unknown, call: FeishuCall): T {
  const parsed = schema.safeParse(answer);
  if (parsed.success) return parsed.data;
  throw malformed(call);
}
