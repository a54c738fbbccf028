import { z } from 'zod';
import type { ChatOptions } from '../chat/adapter.ts';
import { hasCode, malformed } from '../chat/chat-error.ts';
import { ChatLane } from '../chat/lane.ts';
import { codes } from './slack-error.ts';
import { type SlackCall, SlackTransport } from './transport.ts';

/** A token is empty when it is not set, which is a problem of this source and no reason to stop the others. */
export interface SlackOptions extends ChatOptions {
  readonly apiUrl: string;
  readonly botToken: string;
  readonly appToken: string;
}

/** Who the bot token says that Steward is. */
export interface SlackBot {
  readonly userId: string;
  /** Absent where the token is a person's. */
  readonly botId?: string | undefined;
  readonly teamId?: string | undefined;
}

const identity = z.object({
  user_id: z.string(),
  bot_id: z.string().optional(),
  team_id: z.string().optional(),
  user: z.string().optional(),
  team: z.string().optional(),
  response_metadata: z.object({ scopes: z.array(z.string()).optional() }).default({}),
});
const page = z.looseObject({ response_metadata: z.object({ next_cursor: z.string().nullish() }).optional() });

/** Slack's Web API, as the bot. */
export class SlackApi {
  readonly options: SlackOptions;
  readonly transport: SlackTransport;
  readonly lane: ChatLane;
  #bot: SlackBot | undefined;

  constructor(options: SlackOptions) {
    this.options = options;
    this.transport = new SlackTransport(options);
    this.lane = new ChatLane(options.writeInterval);
  }

  identify(signal?: AbortSignal): Promise<z.output<typeof identity>> {
    return this.call(identity, { doing: 'sign in', method: 'auth.test', signal });
  }

  async bot(signal?: AbortSignal): Promise<SlackBot> {
    if (this.#bot) return this.#bot;
    const { user_id: userId, bot_id: botId, team_id: teamId } = await this.identify(signal);
    return (this.#bot = { userId, botId, teamId });
  }

  async call<T>(schema: z.ZodType<T>, call: SlackCall): Promise<T> {
    const parsed = schema.safeParse(await this.transport.request(call, 'SLACK_BOT_TOKEN'));
    if (parsed.success) return parsed.data;
    throw malformed(`${call.doing} on Slack`);
  }

  /** All that is listed under `field`. `request` makes one page's call. */
  async *list(
    field: string,
    call: SlackCall,
    request: (one: SlackCall) => Promise<unknown> = (one) => this.call(z.unknown(), one),
  ): AsyncGenerator<unknown> {
    for (let cursor: string | undefined; ;) {
      const answer = page.parse(await request({ ...call, fields: { limit: 500, ...call.fields, cursor } }));
      const items = z.array(z.unknown()).safeParse(answer[field]).data;
      const next = answer.response_metadata?.next_cursor;
      if (!items || (next && next === cursor)) throw malformed(`${call.doing} on Slack`);
      yield* items;
      if (!next) return;
      cursor = next;
    }
  }
}

export function nothingIfNotOffered(error: unknown): undefined {
  if (hasCode(error, codes.notOffered)) return undefined;
  throw error;
}
