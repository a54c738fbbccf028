import assert from 'node:assert/strict';
import type { Events } from './events.ts';
import type { MessageHandle } from './handles.ts';
import type { Slack } from './index.ts';
import { BOT, type Channel, type Draft, memberIdOf, TEAM } from './world.ts';

/** What Slack's composer makes of typed text. */
const typed = (text: string) =>
  text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/https?:\/\/\S+/g, '<$&>')
    .replace(/(?<!\S)@(\w+)/g, (_, name) =>
      ['here', 'channel'].includes(name) ? `<!${name}>` : `<@${memberIdOf(name)}>`,
    );

/** One person. Each call resolves once its events are acknowledged, or at once if nobody is connected. */
export class Actor {
  readonly id: string;
  readonly #slack: Slack;
  readonly #events: Events;

  constructor(name: string, slack: Slack) {
    this.id = memberIdOf(name);
    this.#slack = slack;
    this.#events = slack.events;
  }

  /** `fields` are laid over the message, for markup and subtypes that cannot be typed. */
  async write(channel: Channel, text: string, fields: Partial<Draft> = {}) {
    const message = this.#slack.world.store(channel, { user: this.id, text: typed(text), ...fields });
    await this.#events.message(channel, message);
    return this.#slack.handleOf(channel, message);
  }

  reply(to: MessageHandle, text: string, fields: Partial<Draft> = {}) {
    return this.write(to.channel, text, { thread_ts: to.rootTs, ...fields });
  }

  writeDirectly(text: string) {
    const { channels } = this.#slack.world;
    const id = this.id.replace('U', 'D');
    if (!channels.has(id)) channels.set(id, { id, members: new Set([this.id, BOT.user]), messages: [] });
    return this.write(channels.get(id), text);
  }

  edit({ channel, record }: MessageHandle, text: string) {
    Object.assign(record, { text: typed(text), edited: { user: this.id, ts: this.#slack.world.nextTs() } });
    return this.#events.changed(channel, record);
  }

  delete({ channel, record, ts }: MessageHandle) {
    const { world } = this.#slack;
    world.delete(channel, record);
    if (record.subtype === 'tombstone') return this.#events.changed(channel, record);
    return this.#events.emit({
      type: 'message',
      subtype: 'message_deleted',
      channel: channel.id,
      deleted_ts: ts,
      ts: world.nextTs(),
    });
  }

  press({ channel, record, buttons, ts, rootTs }: MessageHandle, label: string) {
    const { world } = this.#slack;
    const button = buttons.find(({ text }) => text.text === label);
    assert.ok(button, `There is no button ${label} under: ${record.text}`);
    const payload = {
      type: 'block_actions',
      team: { id: TEAM },
      user: { id: this.id, username: 'steward', team_id: TEAM },
      container: { type: 'message', channel_id: channel.id, message_ts: ts, thread_ts: rootTs },
      channel: { id: channel.id },
      message: world.show(channel, record),
      actions: [{ ...button, block_id: 'aBc1', action_ts: world.nextTs() }],
    };
    return this.#events.deliver({ type: 'interactive', payload });
  }
}
