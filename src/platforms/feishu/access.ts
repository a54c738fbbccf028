import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { anyEntry } from '../allow-entry.ts';
import type { Api } from './api.ts';
import { gather } from './history.ts';
import { sourceName } from './references.ts';

const member = z.object({ member_id: z.string() });

/** Answers whether an allow list names a person, remembering a chat's members for a short while. */
export class FeishuAccess {
  readonly #api: Api;
  readonly #members: LRUCache<string, Promise<Set<string>>>;

  constructor(api: Api) {
    this.#api = api;
    this.#members = new LRUCache({
      max: 100,
      ttl: Math.min(60_000, Math.ceil(2 * api.options.pollInterval)),
    });
  }

  /** Someone joined or left a chat. */
  forgetMembers(): void {
    this.#members.clear();
  }

  async allows(person: Person, allow: readonly string[]): Promise<boolean> {
    if (person.kind !== 'person' || person.source !== sourceName) return false;
    if (allow.includes(`${sourceName}:${person.id}`)) return true;

    const chats = allow.flatMap((entry) => /^feishu:chat:(\w+)$/.exec(entry)?.[1] ?? []);
    return anyEntry(chats, async (chat) =>
      (await (this.#members.get(chat) ?? this.#read(chat))).has(person.id),
    );
  }

  #read(chat: string): Promise<Set<string>> {
    const query = { member_id_type: 'open_id', page_size: 100 };
    const call = { doing: `list the members of ${chat}`, path: `im/v1/chats/${chat}/members`, query };
    const members = gather(this.#api.list(call)).then(
      (items) => new Set(items.flatMap((one) => member.safeParse(one).data?.member_id ?? [])),
    );
    this.#members.set(chat, members);
    members.catch(() => this.#members.delete(chat));
    return members;
  }
}
