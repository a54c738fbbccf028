import type { Events } from './events.ts';
import {
  APP_TOKEN,
  type Block,
  BOT,
  BOT_TOKEN,
  type Channel,
  type Draft,
  TEAM,
  type World,
} from './world.ts';

/** A line of the journal. */
export interface SeenCall {
  at: number;
  method: string;
  token?: string;
  fields: Record<string, string>;
}

export interface Answer {
  status: number;
  body: object | string;
  headers?: Record<string, string>;
}

/** Slack refuses with status 200. */
export const refusal = (error: string, more = {}): Answer => ({
  status: 200,
  body: { ok: false, error, ...more },
});
const ok = (fields = {}): Answer => ({ status: 200, body: { ok: true, ...fields } });

type Fields = SeenCall['fields'];
/** Slack may give fewer than were asked for. */
const pageSize = 15;

function page(
  field: string,
  items: unknown[],
  { cursor = '0', limit = '100' }: Fields,
  always: unknown[] = [],
  show = (item: unknown) => item,
) {
  const end = Number(cursor) + Math.min(Number(limit), pageSize);
  const next_cursor = end < items.length ? String(end) : '';
  return ok({
    [field]: [...always, ...items.slice(Number(cursor), end)].map(show),
    has_more: next_cursor !== '',
    response_metadata: { next_cursor },
  });
}

function blocksFault(blocks: Block[] = []) {
  const texts = blocks.flatMap(({ text }) => text?.text ?? []);
  if (texts.some((text) => text.length > 3000 || text === '')) return refusal('invalid_blocks');
  return texts.join('').length > 11_000 ? refusal('msg_blocks_too_long') : undefined;
}

/** The part of the Web API that a bot needs. */
export class WebApi {
  socketUrl = '';
  readonly #world: World;
  readonly #events: Events;

  constructor(world: World, events: Events) {
    this.#world = world;
    this.#events = events;
  }

  answer({ method, token, fields }: SeenCall): Answer {
    const world = this.#world;
    if (token !== BOT_TOKEN && token !== APP_TOKEN) return refusal(token ? 'invalid_auth' : 'not_authed');
    if ((token === APP_TOKEN) !== (method === 'apps.connections.open'))
      return refusal('not_allowed_token_type');
    const plain = {
      'apps.connections.open': () => ok({ url: this.socketUrl }),
      'auth.test': () => ({
        ...ok({ team: 'Acme', user: 'steward', team_id: TEAM, user_id: BOT.user, bot_id: BOT.id }),
        headers: { 'x-oauth-scopes': world.scopes.join(',') },
      }),
      'users.info': () => this.#profile(fields.user),
      'users.conversations': () => {
        const joined = [...world.channels.values()].filter(
          ({ members, name }) => members.has(BOT.user) && (name || /\bim\b/.test(fields.types)),
        );
        return page(
          'channels',
          joined.map(({ id, name }) => ({ id, name, is_im: !name })),
          fields,
        );
      },
    }[method];
    const inChannel = {
      'conversations.members': (channel) => page('members', [...channel.members], fields),
      'conversations.history': (channel) => this.#history(channel, fields),
      'conversations.replies': (channel) => this.#replies(channel, fields),
      'chat.postMessage': (channel) => this.#post(channel, fields),
      'chat.update': (channel) => this.#amend(channel, fields, false),
      'chat.delete': (channel) => this.#amend(channel, fields, true),
      'reactions.add': (channel) => this.#react(channel, fields),
    }[method];
    if (!inChannel) return plain?.() ?? refusal('unknown_method');
    const channel = world.channels.get(fields.channel);
    if (!channel) return refusal('channel_not_found');
    return channel.members.has(BOT.user) ? inChannel(channel) : refusal('not_in_channel');
  }

  #profile(id: string) {
    const { channels, profiles } = this.#world;
    if (![...channels.values()].some(({ members }) => members.has(id))) return refusal('user_not_found');
    const flags = { deleted: false, is_restricted: false, is_ultra_restricted: false };
    return ok({ user: { id, team_id: TEAM, name: 'steward', ...flags, ...profiles.get(id) } });
  }

  #messagePage(channel: Channel, messages: Channel['messages'], fields: Fields, always = []) {
    const oldest = Number(fields.oldest ?? 0);
    const listed = messages.filter(({ ts }) => oldest === 0 || Number(ts) > oldest);
    return page('messages', listed, fields, always, (message) =>
      this.#world.show(channel, message, fields.include_all_metadata === 'true'),
    );
  }

  /** Newest first, and without replies. */
  #history(channel: Channel, fields: Fields) {
    const roots = channel.messages.filter(
      ({ thread_ts, subtype }) => !thread_ts || subtype === 'thread_broadcast',
    );
    return this.#messagePage(channel, roots.reverse(), fields);
  }

  /** Oldest first. The root opens every page, whatever its age. */
  #replies(channel: Channel, fields: Fields) {
    const root = channel.messages.find(({ ts }) => ts === fields.ts);
    if (!root) return refusal('thread_not_found');
    return this.#messagePage(channel, this.#world.repliesTo(channel, root.ts), fields, [root]);
  }

  /** Metadata of an invalid type is dropped without a refusal. */
  #contentOf({ text = '', blocks, metadata, parse, link_names }: Fields): Draft {
    const content: Draft = { text, ...(blocks && { blocks: JSON.parse(blocks) }) };
    if (metadata && /^[\w-]+$/.test(JSON.parse(metadata).event_type)) content.metadata = JSON.parse(metadata);
    const texts = [
      { text, verbatim: parse !== 'full' && !link_names },
      ...(content.blocks ?? []).flatMap((block) => block.text ?? []),
    ];
    for (const { text: said, verbatim } of texts)
      this.#world.pings.push(...(said.match(verbatim ? /<[!@][^>]*>/g : /<[!@][^>]*>|@\w+/g) ?? []));
    return content;
  }

  /** A long text becomes several messages, and a reply to a message that is gone lands in the channel. */
  #post(channel: Channel, fields: Fields) {
    const world = this.#world;
    const content = this.#contentOf(fields);
    const fault = content.text ? blocksFault(content.blocks) : refusal('no_text');
    if (fault) return fault;
    const thread_ts = channel.messages.find(({ ts }) => ts === fields.thread_ts)?.ts;
    const messages = content.text.match(/[^]{1,4000}/g).map((text) => {
      const message = world.store(channel, { ...content, text, thread_ts, user: BOT.user, bot_id: BOT.id });
      world.wordings.set(message, [text]);
      void this.#events.message(channel, message);
      return message;
    });
    return ok({ channel: channel.id, ts: messages.at(-1).ts, message: world.show(channel, messages.at(-1)) });
  }

  /** What an edit does not name stays. */
  #amend(channel: Channel, fields: Fields, deletes: boolean) {
    const message = channel.messages.find(({ ts }) => ts === fields.ts);
    if (!message) return refusal('message_not_found');
    if (message.user !== BOT.user) return refusal(deletes ? 'cant_delete_message' : 'cant_update_message');
    if (deletes) return (this.#world.delete(channel, message), ok());
    const content = this.#contentOf(fields);
    const fault = content.text.length > 4000 ? refusal('msg_too_long') : blocksFault(content.blocks);
    if (fault) return fault;
    Object.assign(message, content, { edited: { user: BOT.user, ts: this.#world.nextTs() } });
    this.#world.wordings.get(message)?.push(message.text);
    void this.#events.changed(channel, message);
    return ok({ channel: channel.id, ts: message.ts });
  }

  #react(channel: Channel, { timestamp, name }: Fields) {
    const message = channel.messages.find(({ ts }) => ts === timestamp);
    if (!message) return refusal('message_not_found');
    const given = this.#world.reactions.get(message) ?? [];
    if (given.includes(name)) return refusal('already_reacted');
    this.#world.reactions.set(message, [...given, name]);
    return ok();
  }
}
