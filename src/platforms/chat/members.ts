import { LRUCache } from 'lru-cache';
import type { Person } from '../../domain/person.ts';
import { anyEntry } from '../allow-entry.ts';

export interface MemberLists {
  readonly source: string;
  /** What stands before a chat's id in an entry that allows its members. */
  readonly prefix: string;
  readonly pollInterval: number;
  membersOf(chat: string): Promise<string[]>;
}

/** How long what a chat service has said of a person is believed. */
export const rememberedFor = (pollInterval: number): number => Math.min(60_000, Math.ceil(2 * pollInterval));

/** Answers whether an allow list names a person, remembering a chat's members for a short while. */
export class ChatMembers {
  readonly #lists: MemberLists;
  readonly #members: LRUCache<string, Promise<Set<string>>>;

  constructor(lists: MemberLists) {
    this.#lists = lists;
    this.#members = new LRUCache({ max: 100, ttl: rememberedFor(lists.pollInterval) });
  }

  /** Someone joined or left a chat. */
  forget(): void {
    this.#members.clear();
  }

  async lists(person: Person, allow: readonly string[]): Promise<boolean> {
    const { source, prefix } = this.#lists;
    if (person.kind !== 'person' || person.source !== source) return false;
    if (allow.includes(`${source}:${person.id}`)) return true;

    const chats = allow.flatMap((entry) => (entry.startsWith(prefix) ? entry.slice(prefix.length) : []));
    return anyEntry(chats, async (chat) =>
      (await (this.#members.get(chat) ?? this.#read(chat))).has(person.id),
    );
  }

  #read(chat: string): Promise<Set<string>> {
    const members = this.#lists.membersOf(chat).then((ids) => new Set(ids));
    this.#members.set(chat, members);
    members.catch(() => this.#members.delete(chat));
    return members;
  }
}
