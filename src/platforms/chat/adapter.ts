import type { Skipped } from '../source.ts';
import type { ChatMessage, ChatPlace } from './message.ts';

/** Durations are in milliseconds. */
export interface ChatOptions {
  /** Chats in which every message is a trigger. */
  readonly readAll: readonly string[];
  /** How often history is read, to find what no event told. */
  readonly pollInterval: number;
  /** The least time between writes. */
  readonly writeInterval: number;
  readonly settleTime: number;
  readonly requestTimeout: number;
}

/** What a chat service gives the poll that all of them share. */
export interface ChatAdapter {
  /** The source's name. */
  readonly name: string;
  /** What the service calls a place where people talk, as in `Feishu chat`. */
  readonly chatWord: string;
  readonly readAll: readonly string[];
  /** History leaves out replies, so a thorough sweep looks for them under messages this much older than the gap. */
  readonly topicAge: number;
  /** By the service's clock, and never ahead of it. */
  now(): number;
  triggerIdOf(chat: string, message: string): string;
  /** Of the thread, or of one message in it. */
  urlOf(place: ChatPlace, message?: string): string;
  /** The chats that the bot is in. Nothing if the server has no such list. */
  listChats(signal: AbortSignal): Promise<ListedChat[] | undefined>;
  history(signal?: AbortSignal): ChatHistory;
  /** Only where a thread's replies can be listed without reading its root first. */
  topicAt?(place: ChatPlace): string;
}

export interface ListedChat {
  readonly id: string;
  readonly name: string | undefined;
  readonly direct: boolean;
}

export type FoundMessage = ChatMessage | 'recalled' | 'malformed';

/** Reads messages for one job, and keeps count of the malformed ones. */
export interface ChatHistory {
  readonly skipped: Skipped[];
  /** `event` is what its hint carries, where events hold the whole message. */
  message(place: ChatPlace, id: string, event?: unknown): Promise<FoundMessage>;
  /** Newest first. Of a topic, it may hold only the root. */
  chat(chat: string, since: number): AsyncIterable<ChatMessage>;
  /** Newest first. */
  topic(topic: string, since: number): AsyncIterable<ChatMessage>;
}

/** Replies outside a topic lie among all the chat's messages, and cannot be listed alone. */
export const chatMessagesSearched = 500;

export async function gather<T>(items: AsyncIterable<T>, most = Infinity): Promise<T[]> {
  const all: T[] = [];
  for await (const one of items) if (all.push(one) >= most) break;
  return all;
}
