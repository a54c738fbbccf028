import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import protobuf from 'protobufjs';
import { type WebSocket, WebSocketServer } from 'ws';
import { APP_ID } from './world.ts';

const Frame = protobuf
  .parse(
    `message Header { required string key = 1; required string value = 2; }
     message Frame {
       required uint64 SeqID = 1; required uint64 LogID = 2;
       required int32 service = 3; required int32 method = 4;
       repeated Header headers = 5; optional bytes payload = 8;
     }`,
  )
  .root.lookupType('Frame');

const [CONTROL, DATA] = [0, 1];
/** Feishu's waits before it delivers again what was not acknowledged. */
const retryWaits = [15_000, 300_000, 3_600_000, 21_600_000];

export const clientConfig = {
  PingInterval: 120,
  ReconnectInterval: 0.05,
  ReconnectNonce: 0,
  ReconnectCount: -1,
};

function frame(method: number, fields: Record<string, string>, json: unknown) {
  const headers = Object.entries(fields).map(([key, value]) => ({ key, value }));
  const payload = Buffer.from(JSON.stringify(json));
  return Frame.encode({ SeqID: 0, LogID: 0, service: 1, method, headers, payload }).finish();
}

/**
 * The long connection. An event for which nobody is connected is lost, which is the worst case. One that a client
 * got and did not acknowledge is delivered again.
 */
export class Events {
  /** How often each event is sent. */
  copies = 1;
  readonly #server: WebSocketServer;
  readonly #listening = new WeakMap<WebSocket, Promise<unknown>>();
  readonly #unanswered = new Map<string, { socket: WebSocket; settle: (code?: number) => void }>();
  readonly #retries = new Map<NodeJS.Timeout, () => Promise<void>>();

  constructor(server: Server) {
    this.#server = new WebSocketServer({ server });
    this.#server.on('connection', (socket) => {
      // The SDK does not hear a frame that arrives with the handshake, so events wait for one round trip.
      this.#listening.set(socket, new Promise((heard) => socket.once('pong', heard).once('close', heard)));
      socket.ping();
      socket.on('message', (bytes: Buffer) => this.#hear(socket, bytes));
      socket.on('error', () => socket.terminate());
      socket.on('close', () => {
        for (const waiting of this.#unanswered.values()) if (waiting.socket === socket) waiting.settle();
      });
    });
  }

  get #open() {
    return [...this.#server.clients].filter((socket) => socket.readyState === socket.OPEN);
  }

  get connections() {
    return this.#open.length;
  }

  /** Resolves when the client has answered it, or is gone. */
  async emit(type: string, event: object) {
    for (let left = this.copies; left > 0 && this.connections > 0; left--) {
      const header = {
        event_id: randomUUID(),
        event_type: type,
        create_time: String(Date.now()),
        app_id: APP_ID,
      };
      await this.#deliver({ schema: '2.0', header, event }, retryWaits);
    }
  }

  /** Does not wait for the retries' time. */
  async deliverAgain() {
    await Promise.all([...this.#retries.values()].map((retry) => retry()));
  }

  async #deliver(json: object, [wait, ...laterWaits]: number[]) {
    const [socket, id] = [this.#open.at(-1), randomUUID()];
    if (socket) await this.#listening.get(socket);
    const fields = { type: 'event', message_id: id, sum: '1', seq: '0', trace_id: id };
    const code = await new Promise<number | undefined>((settle) => {
      if (!socket || socket.readyState !== socket.OPEN) return settle(undefined);
      this.#unanswered.set(id, { socket, settle });
      socket.send(frame(DATA, fields, json));
    });
    this.#unanswered.delete(id);
    if (code === 200 || wait === undefined) return;
    const retry = () => {
      clearTimeout(timer);
      this.#retries.delete(timer);
      return this.#deliver(json, laterWaits);
    };
    const timer = setTimeout(() => void retry(), wait).unref();
    this.#retries.set(timer, retry);
  }

  drop() {
    for (const socket of this.#server.clients) socket.terminate();
  }

  #hear(socket: WebSocket, bytes: Buffer) {
    const { method, headers, payload } = Frame.toObject(Frame.decode(bytes));
    if (method === CONTROL) return socket.send(frame(CONTROL, { type: 'pong' }, clientConfig));
    const { code } = JSON.parse(String(payload));
    this.#unanswered.get(headers.find(({ key }) => key === 'message_id').value)?.settle(code);
  }
}
