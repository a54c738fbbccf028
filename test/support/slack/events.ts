import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';
import { BOT, type Channel, type Message, TEAM, type World } from './world.ts';

interface Envelope {
  type: 'events_api' | 'interactive';
  payload: object;
}

/** Socket Mode. With no connection open, an event is lost. */
export class Events {
  /** How often each event is delivered. */
  copies = 1;
  /** By `envelope_id`, with what to do at the acknowledgement or the connection's end. */
  readonly unacknowledged = new Map<string, Envelope & { settle(isAcknowledged?: boolean): void }>();
  readonly #sockets: WebSocketServer;
  readonly #world: World;

  constructor(server: Server, world: World) {
    this.#world = world;
    this.#sockets = new WebSocketServer({ server, path: '/link' }).on('connection', (socket: WebSocket) => {
      socket.on('error', () => socket.terminate());
      socket.on('close', () => this.unacknowledged.forEach((envelope) => envelope.settle()));
      socket.on('message', (data) => {
        const id = JSON.parse(String(data)).envelope_id;
        this.unacknowledged.get(id)?.settle(true);
        this.unacknowledged.delete(id);
      });
      socket.send(JSON.stringify({ type: 'hello', num_connections: this.connections }));
    });
  }

  get connections() {
    return this.#sockets.clients.size;
  }

  drop() {
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  askForRefresh() {
    this.sendRaw(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  }

  sendRaw(frame: string) {
    for (const socket of this.#sockets.clients) socket.send(frame);
  }

  /** Waits until every copy is acknowledged or its connection has ended, and says whether any was. Each has an envelope of its own. */
  async deliver({ type, payload }: Envelope, copies = this.copies) {
    const socket = [...this.#sockets.clients].at(-1);
    const deliveries = Array.from({ length: socket ? copies : 0 }, (_, retry_attempt) => {
      const envelope_id = randomUUID();
      socket.send(
        JSON.stringify({ envelope_id, type, payload, retry_attempt, accepts_response_payload: false }),
      );
      return new Promise((settle) => this.unacknowledged.set(envelope_id, { type, payload, settle }));
    });
    return (await Promise.all(deliveries)).includes(true);
  }

  /** Slack tries an event again, but never a press. */
  async deliverAgain() {
    const owed = [...this.unacknowledged.values()];
    this.unacknowledged.clear();
    await Promise.all(
      owed.filter(({ type }) => type === 'events_api').map((envelope) => this.deliver(envelope, 1)),
    );
    for (const { settle } of owed) settle();
  }

  emit(event: object) {
    const payload = { type: 'event_callback', team_id: TEAM, event_id: `Ev${randomUUID()}`, event };
    return this.deliver({ type: 'events_api', payload });
  }

  /** A mention comes as two events with different ids, except in a direct channel. */
  async message(channel: Channel, message: Message) {
    if (!channel.members.has(BOT.user)) return;
    const event = { ...this.#world.show(channel, message), channel: channel.id, event_ts: message.ts };
    await Promise.all([
      this.#mention(channel, message),
      this.emit({ ...event, channel_type: channel.name ? 'channel' : 'im' }),
    ]);
  }

  /** An edit can bring a mention again. */
  async changed(channel: Channel, message: Message) {
    const event = {
      type: 'message',
      subtype: 'message_changed',
      hidden: true,
      channel: channel.id,
      ts: this.#world.nextTs(),
    };
    await Promise.all([
      this.emit({ ...event, message: this.#world.show(channel, message) }),
      this.#mention(channel, message),
    ]);
  }

  async #mention(channel: Channel, message: Message) {
    if (!channel.name || !message.text.includes(`<@${BOT.user}>`)) return;
    await this.emit({ ...this.#world.show(channel, message), type: 'app_mention', channel: channel.id });
  }
}
