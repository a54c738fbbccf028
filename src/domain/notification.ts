import type { ConcernTopic } from './concern.ts';
import type { ConcernNews, RecentMessages } from './rules/notifying.ts';

/** Where notifications go, as the settings have it. */
export interface Receiver {
  readonly kind: 'chat' | 'webhook';
  /** A chat's id after its source's name, or a URL. */
  readonly address: string;
  readonly about: readonly ConcernTopic[];
  /** Names and patterns. Absent for all. */
  readonly repositories?: readonly string[] | undefined;
  /** The variables that hold a webhook's secrets. */
  readonly signWith: readonly string[];
}

export interface NotificationSettings {
  readonly to: readonly Receiver[];
  readonly delay: number;
}

/** What the ledger keeps of a receiver. */
export interface ReceiverState {
  readonly name: string;
  /** What it was last set to hear of. */
  readonly interests: string;
  readonly recent?: RecentMessages | undefined;
}

/** What one message or one request says. It is stored as JSON. */
export type NotificationContent =
  /** `waiting` counts the tickets that needed a person already. */
  | { readonly kind: 'started'; readonly waiting: number }
  /** What it was told since the backup is forgotten, so the end of that may never be told. */
  | { readonly kind: 'restored' }
  | { readonly kind: 'news'; readonly news: readonly ConcernNews[] };

/** A webhook's path and query may hold a token, so they are never shown. */
export function receiverName({ kind, address }: Receiver): string {
  return kind === 'chat' ? address : `the webhook at ${new URL(address).origin}`;
}
