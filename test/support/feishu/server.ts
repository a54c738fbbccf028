import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { clientConfig, Events } from './events.ts';
import { discovery, Faults } from './faults.ts';
import { answer, type Answer, refusal, type SeenRequest } from './rest.ts';
import { APP_ID, APP_SECRET, World } from './world.ts';

/** The REST API and the long connection, on one loopback port. */
export class Server {
  readonly world = new World();
  readonly requests: SeenRequest[] = [];
  readonly #errors: unknown[] = [];
  readonly #http = createServer((request, response) => {
    this.#serve(request, response).catch((error) => {
      if (request.complete) this.#errors.push(error);
      response.destroy();
    });
  });
  readonly events = new Events(this.#http);
  readonly faults = new Faults(this.world, this.events);
  url = '';

  async listen(port: number) {
    await once(this.#http.listen(port, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
  }

  async close() {
    this.events.drop();
    this.#http.closeAllConnections();
    await new Promise((closed) => this.#http.close(closed));
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse) {
    const url = new URL(incoming.url, this.url);
    const request = {
      method: incoming.method,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      token: incoming.headers.authorization?.replace('Bearer ', ''),
      body: JSON.parse((await text(incoming)) || '{}'),
    };
    this.requests.push(request);
    const final = await this.faults.strike(request, () =>
      request.path === discovery.path ? this.#discover(request) : answer(this.world, request),
    );
    if (final === 'drop') return void response.destroy();
    const date = new Date(this.world.now()).toUTCString();
    response.writeHead(final.status, { 'content-type': 'application/json', date, ...final.headers });
    response.end(JSON.stringify(final.json));
  }

  #discover({ body }: SeenRequest): Answer {
    if (body.AppID !== APP_ID || body.AppSecret !== APP_SECRET) return refusal(514, 'auth failed', 200);
    const address = `${this.url.replace('http', 'ws')}/ws?device_id=1&service_id=1`;
    return { status: 200, json: { code: 0, data: { URL: address, ClientConfig: clientConfig } } };
  }
}
