import { createHash } from 'node:crypto';

export const APP_ID = 'cli_0123456789abcdef';
export const APP_SECRET = 'feishu-stand-in-secret';

const hex = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** The same in every stand-in, so that a settings file can be written before one starts. */
export const openIdOf = (name: string) => `ou_${hex(`person ${name}`)}`;
export const chatIdOf = (name: string) => `oc_${hex(`chat ${name}`)}`;

/** A name that could never be a handle. */
export const BOT = { id: openIdOf('the bot'), name: '仓库 管家' };

export interface Chat {
  id: string;
  name: string;
  direct: boolean;
  /** Open ids. */
  members: Set<string>;
  hasBot: boolean;
  /** Whether replies can be folded into topics. */
  topics: boolean;
}

export interface Mention {
  key: string;
  id: string;
  name: string;
}

export interface Draft {
  chat: Chat;
  /** An open id, or an app's id. */
  sender: string;
  type: string;
  content: string;
  mentions?: Mention[];
  parent?: Message;
  inTopic?: boolean;
  uuid?: string;
}

export interface Message extends Draft {
  id: string;
  at: number;
  root?: Message;
  topic?: string;
  editedAt?: number;
  edits?: number;
  recalled: boolean;
  reactions: Set<string>;
}

/** All that the stand-in knows. */
export class World {
  readonly chats = new Map<string, Chat>();
  readonly messages: Message[] = [];
  readonly tokens = new Set<string>();
  /** How far the clock has been put forward. */
  ahead = 0;

  now() {
    return Date.now() + this.ahead;
  }

  message(id: string) {
    return this.messages.find((message) => message.id === id);
  }

  store(draft: Draft): Message {
    const root = draft.parent?.root ?? draft.parent;
    if (root && draft.inTopic) root.topic ??= `omt_${hex(root.id).slice(0, 16)}`;
    const message = {
      ...draft,
      id: `om_${hex(`message ${this.messages.length}`)}`,
      at: Math.max(this.now(), (this.messages.at(-1)?.at ?? 0) + 1),
      root,
      topic: draft.inTopic ? root?.topic : draft.parent?.topic,
      recalled: false,
      reactions: new Set<string>(),
    };
    this.messages.push(message);
    return message;
  }
}
