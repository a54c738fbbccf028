import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { gather } from '../chat/adapter.ts';
import { hasCode } from '../chat/chat-error.ts';
import { ChatMembers, rememberedFor } from '../chat/members.ts';
import { nothingIfNotOffered, type SlackApi } from './api.ts';
import { sourceName } from './references.ts';

const flag = z.boolean().catch(false);
const profile = z.object({
  user: z.object({
    team_id: z.string().optional(),
    deleted: flag,
    is_restricted: flag,
    is_ultra_restricted: flag,
    is_stranger: flag,
    enterprise_user: z.object({ teams: z.array(z.string()) }).catch({ teams: [] }),
  }),
});

/** Completes "This person …", for anyone but a full member of the bot's own workspace. */
export async function whyOutsider(api: SlackApi, id: string): Promise<string | undefined> {
  const { teamId } = await api.bot();
  const call = { doing: `look up ${id}`, method: 'users.info', fields: { user: id } };
  try {
    const { user } = await api.call(profile, call);
    if (user.deleted) return 'is deactivated';
    if (user.is_restricted || user.is_ultra_restricted) return 'is a guest';
    // `is_stranger` is false for someone from elsewhere who shares a channel with the bot.
    const teams = [user.team_id ?? teamId, ...user.enterprise_user.teams];
    return user.is_stranger || !teams.includes(teamId) ? 'belongs to another workspace' : undefined;
  } catch (error) {
    if (hasCode(error, ['user_not_found', 'user_not_visible'])) return 'is not in the workspace';
    return nothingIfNotOffered(error);
  }
}

/** Allows those whom the list names, unless they are guests or from another workspace. */
export class SlackAccess {
  readonly members: ChatMembers;
  readonly #outsiders: LRUCache<string, { readonly isOutsider: boolean }>;

  constructor(api: SlackApi) {
    const { pollInterval } = api.options;
    this.members = new ChatMembers({
      source: sourceName,
      prefix: `${sourceName}:channel:`,
      pollInterval,
      async membersOf(channel) {
        const call = { doing: `list the members of ${channel}`, method: 'conversations.members' };
        return (await gather(api.list('members', { ...call, fields: { channel } }))).map(String);
      },
    });
    this.#outsiders = new LRUCache({
      max: 1000,
      ttl: rememberedFor(pollInterval),
      fetchMethod: async (id) => ({ isOutsider: (await whyOutsider(api, id)) !== undefined }),
    });
  }

  async allows(person: Person, allow: readonly string[]): Promise<boolean> {
    return (
      (await this.members.lists(person, allow)) && !(await this.#outsiders.forceFetch(person.id)).isOutsider
    );
  }
}
