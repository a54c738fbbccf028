import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createSecureContext, TLSSocket } from 'node:tls';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { messageOf } from '../../../domain/message-of.ts';
import { proxiesIn } from '../../../domain/proxies.ts';
import { isLoopback } from '../../../platforms/loopback.ts';
import { type Endpoint, toEndpoint } from '../host-list.ts';
import type { OnDenied, RegistryLogin } from '../sandbox.ts';
import type { Authority } from './authority.ts';
import { isForEveryone, isPlainlyBelow, loginFor } from './scope.ts';

/** npm, pnpm and yarn ask for advisories with a POST, of which a registry publishes nothing. */
const AUDITS = ['advisories/bulk', 'audits/quick', 'audits'].map((path) => `-/npm/v1/security/${path}`);

const OF_ONE_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host)$/;
/** Some servers take a request's method from such a header. */
const METHOD_OVERRIDE = /^x.(http.)?method/;

export interface RelayOptions {
  readonly origin: string;
  /** Where on that server the registries are. */
  readonly paths: readonly string[];
  readonly logins: readonly RegistryLogin[];
  readonly authority: Authority;
  /** The authorities that may vouch for the real server. */
  readonly trusted: () => readonly string[];
  readonly onDenied: OnDenied | undefined;
}

/** Stands for one registry's server. It reads each request, and makes it anew if it only reads. */
export class RegistryRelay {
  readonly endpoint: Endpoint;
  readonly usesTls: boolean;
  readonly #options: RelayOptions;
  readonly #name: string;
  readonly #audits: readonly string[];
  readonly #server = createServer((request, response) => this.answer(request, response));
  #dispatcher: Dispatcher | undefined;

  constructor(options: RelayOptions) {
    const url = new URL(options.origin);
    this.endpoint = toEndpoint(url);
    this.usesTls = url.protocol === 'https:';
    this.#options = options;
    this.#name = `${url.hostname}:${this.endpoint.port}`;
    this.#audits = options.paths.flatMap((path) => AUDITS.map((audit) => posix.join(path, audit)));
    // A busy client would otherwise now and then send a request just as its idle connection is closed.
    this.#server.keepAliveTimeout = 0;
  }

  /** Takes a connection that was meant for the server. */
  accept(connection: Socket): void {
    if (!this.usesTls) return void this.#server.emit('connection', connection);
    this.#options.authority.contextFor(this.endpoint.host).then(
      (secureContext) => {
        if (connection.destroyed) return;
        this.#server.emit('connection', new TLSSocket(connection, { isServer: true, secureContext }));
      },
      () => connection.destroy(),
    );
  }

  answer(request: IncomingMessage, response: ServerResponse): void {
    const { method = '', headers } = request;
    // Whatever server the request names, it goes to this one.
    const path = (request.url ?? '').replace(/^https?:\/\/[^/?]*\/?/i, '/');
    const { origin, paths } = this.#options;
    if (isForEveryone(origin) && !paths.some((own) => isPlainlyBelow(path, own))) {
      this.#options.onDenied?.(this.#name);
      return refuse(
        response,
        403,
        `The sandbox may not reach ${this.#name}. An operator can add it to agent.hosts.`,
      );
    }
    const hasBody = 'transfer-encoding' in headers || Number(headers['content-length'] ?? 0) > 0;
    const reads = (method === 'GET' || method === 'HEAD') && !hasBody;
    if (!reads && !(method === 'POST' && this.#audits.includes(path))) {
      this.#options.onDenied?.(this.#name, 'write');
      const fix = `An operator can add ${this.#name} to agent.hosts.`;
      return refuse(response, 403, `Package registries are read-only from the sandbox. ${fix}`);
    }
    this.#pass(request, path, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      refuse(response, 502, `Steward could not read from the registry ${this.#name}: ${messageOf(error)}`);
    });
  }

  async close(): Promise<void> {
    await this.#dispatcher?.destroy();
  }

  async #pass(request: IncomingMessage, path: string, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.on('close', () => response.writableFinished || left.abort());
    const { method = '' } = request;
    const authorization = loginFor(this.#options.logins, this.#options.origin, path);
    const onward = {
      origin: this.#options.origin,
      method,
      path,
      headers: { ...passedOn(request.headers), ...(authorization && { authorization }) },
      body: method === 'POST' ? request : null,
      signal: left.signal,
    };
    this.#dispatcher ??= this.#connect();
    const { statusCode, headers, body } = await this.#dispatcher.request(onward);
    // The length goes last: once Node has seen it, it refuses a file name beyond ASCII in `content-disposition`.
    const { 'content-length': length, ...others } = passedOn(headers);
    // A session would be as good as the login.
    if (authorization) delete others['set-cookie'];
    response.writeHead(statusCode, { ...others, ...(length && { 'content-length': length }) });
    if (statusCode !== 304) return pipeline(body, response);
    // A 304 may state the length of the body that it leaves out, which undici takes for a cut one.
    response.end();
    await body.dump().catch(() => undefined);
  }

  #connect(): Dispatcher {
    const connect = this.usesTls
      ? { secureContext: createSecureContext({ ca: [...this.#options.trusted()] }) }
      : {};
    return isLoopback(this.endpoint.host)
      ? new Agent({ connect })
      : new EnvHttpProxyAgent({ ...proxiesIn(process.env), connect, proxyTunnel: false });
  }
}

function passedOn(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !OF_ONE_HOP.test(name) && !METHOD_OVERRIDE.test(name)),
  );
}

/** npm shows the `error` of a JSON body. Most other tools show only the status line. */
function refuse(response: ServerResponse, status: number, cause: string): void {
  response.writeHead(status, cause.replace(/[^ -~]+/g, ' '), { 'content-type': 'application/json' });
  response.end(JSON.stringify({ error: cause }));
}
