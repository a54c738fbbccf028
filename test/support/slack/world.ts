export const BOT_TOKEN = 'xoxb-1-stand-in-bot-token';
export const APP_TOKEN = 'xapp-1-stand-in-app-token';
export const TEAM = 'T0HOME';
export const BOT = { user: 'U0STEWARD', id: 'B0STEWARD' };

/** The same in every stand-in, so that a settings file can be written before one starts. */
export const memberIdOf = (name: string) => `U0${name.toUpperCase()}`;
export const channelIdOf = (name: string) => `C0${name.toUpperCase()}`;

export interface Channel {
  id: string;
  /** A direct channel has none. */
  name?: string;
  /** Member ids, the bot's among them while it is there. */
  members: Set<string>;
  /** Oldest first, replies included. */
  messages: Message[];
}

export interface Block {
  type: string;
  text?: { type: string; text: string; verbatim?: boolean };
  elements?: { type: string; action_id: string; value: string; text: { text: string } }[];
}

export interface Draft {
  user?: string;
  bot_id?: string;
  subtype?: string;
  text: string;
  thread_ts?: string;
  blocks?: Block[];
  attachments?: object[];
  files?: object[];
  metadata?: { event_type: string; event_payload: object };
}

export interface Message extends Draft {
  ts: string;
  edited?: { user: string; ts: string };
}

/** All that the stand-in knows. */
export class World {
  readonly channels = new Map<string, Channel>();
  /** What `users.info` says of those who are not plain members. */
  readonly profiles = new Map<string, object>();
  readonly files = new Map<string, Buffer>();
  readonly reactions = new Map<Message, string[]>();
  /** Each text that a message of the bot's has had, oldest first, even if it was deleted since. */
  readonly wordings = new Map<Message, string[]>();
  /** The markup by which a post of the bot's would have notified someone. */
  readonly pings: string[] = [];
  scopes: string[] = [];
  /** How far the clock has been put forward. */
  ahead = 0;
  #lastMicros = 0;

  now() {
    return Date.now() + this.ahead;
  }

  nextTs() {
    this.#lastMicros = Math.max(this.now() * 1000, this.#lastMicros + 100);
    return String(this.#lastMicros).replace(/\d{6}$/, '.$&');
  }

  store(channel: Channel, draft: Draft): Message {
    const message = { ...draft, ts: this.nextTs() };
    channel.messages.push(message);
    return message;
  }

  repliesTo(channel: Channel, ts: string) {
    return channel.messages.filter((message) => message.thread_ts === ts);
  }

  /** A message with replies leaves a tombstone. */
  delete(channel: Channel, message: Message) {
    if (this.repliesTo(channel, message.ts).length === 0)
      channel.messages.splice(channel.messages.indexOf(message), 1);
    else
      Object.assign(message, { subtype: 'tombstone', user: 'USLACKBOT', text: 'This message was deleted.' });
  }

  /** As history and events show it. Beside blocks, the text is only a summary, on one line. */
  show(channel: Channel, message: Message, withMetadata = false) {
    const { metadata, text, blocks } = message;
    const replies = message.thread_ts ? [] : this.repliesTo(channel, message.ts);
    return {
      type: 'message',
      ...message,
      text: message.bot_id && blocks?.length ? text.replaceAll('\n', ' ') : text,
      metadata: metadata && (withMetadata ? metadata : { event_type: metadata.event_type }),
      ...(replies.length > 0 && {
        thread_ts: message.ts,
        reply_count: replies.length,
        latest_reply: replies.at(-1).ts,
      }),
    };
  }
}
