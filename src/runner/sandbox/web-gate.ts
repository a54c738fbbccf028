import { createHash, timingSafeEqual } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  ServerResponse,
} from 'node:http';
import { isIP, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import type { Admit } from './operator-port.ts';
import { type Dial, splice } from './splice.ts';

export interface WebGateOptions {
  readonly dial: Dial;
  /** Holds the token with which another account may enter. */
  readonly tokenFile: string | undefined;
  /** The pages whose scripts may call it: its own, or those on any port of this machine. */
  readonly callers: 'own' | 'local';
}

/** Browsers send a host's cookies to all of its ports, the panel's among them. */
const isStewardCookie = (cookie: string): boolean => /^\s*(=\s*)?steward-/.test(cookie);

/** Passes the operator's HTTP requests and WebSockets on to a server that checks nothing itself. */
export function webGate({ dial, tokenFile, callers }: WebGateOptions): Admit {
  const ownAccounts = new WeakSet<Socket>();

  async function pass(incoming: IncomingMessage, response: ServerResponse, head?: Buffer): Promise<void> {
    const { method, url: path, socket } = incoming;
    const headers = { ...incoming.headers };
    if (!isLocalName(`http://${headers.host}`, 'any address')) {
      return refuse(response, 421, 'This port answers only to an IP address or localhost.');
    }
    if (!mayCall(headers, callers)) return refuse(response, 403, 'A page of another site may not call it.');
    if (await bearsToken(headers.authorization, tokenFile)) delete headers.authorization;
    else if (!ownAccounts.has(socket)) {
      // A browser keeps this password for the one port, which it would not do with a cookie.
      response.setHeader('www-authenticate', 'Basic realm="Steward"');
      return refuse(
        response,
        401,
        'Give any name, and the token that `steward panel` prints as the password.',
      );
    }
    const cookies = headers.cookie?.split(/; */).filter((cookie) => !isStewardCookie(cookie)) ?? [];
    if (cookies.length > 0) headers.cookie = cookies.join('; ');
    else delete headers.cookie;

    const server = await dial();
    if (socket.destroyed) return void server.destroy();
    response.on('close', () => server.destroy());
    const outgoing = request({ method, path, headers, createConnection: () => server });
    outgoing.on('error', () => socket.destroy());
    outgoing.on('response', (answer) => {
      if (begin(response, answer)) pipeline(answer, response, () => undefined);
    });
    outgoing.on('upgrade', (answer, _server, early) => {
      if (!head || !begin(response, answer)) return void socket.destroy();
      socket.write(early);
      server.write(head);
      splice(socket, server);
    });
    incoming.pipe(outgoing);
  }

  const serve = (incoming: IncomingMessage, response: ServerResponse, head?: Buffer): void =>
    void pass(incoming, response, head).catch(() => incoming.socket.destroy());
  const gate = createServer(serve).on('upgrade', (incoming: IncomingMessage, _socket, head: Buffer) => {
    const response = new ServerResponse(incoming);
    response.assignSocket(incoming.socket);
    response.on('finish', () => incoming.socket.destroySoon());
    serve(incoming, response, head);
  });
  return (visitor, ownAccount) => {
    if (ownAccount) ownAccounts.add(visitor);
    // A WebSocket has the listeners of HTTP and of two pipelines.
    visitor.setMaxListeners(20);
    gate.emit('connection', visitor);
    visitor.resume();
  };
}

/** False, and hangs up, for an answer that Node can read but will not write, such as the status 099. */
function begin(response: ServerResponse, { statusCode = 502, headers }: IncomingMessage): boolean {
  const cookies = headers['set-cookie']?.filter((cookie) => !isStewardCookie(cookie)) ?? [];
  try {
    response.writeHead(statusCode, { ...headers, 'set-cookie': cookies }).flushHeaders();
    return true;
  } catch {
    response.destroy();
    return false;
  }
}

function refuse(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain', connection: 'close' }).end(`${text}\n`);
}

/** DNS rebinding needs a name that a stranger controls, which an address or localhost is not. */
function isLocalName(url: string, addresses: 'any address' | 'loopback'): boolean {
  const name = URL.parse(url)?.hostname.replace(/^\[|\]$/g, '') ?? '';
  if (isIP(name)) return addresses === 'any address' || name === '::1' || name.startsWith('127.');
  return name === 'localhost' || name.endsWith('.localhost');
}

function mayCall({ origin, host }: IncomingHttpHeaders, callers: WebGateOptions['callers']): boolean {
  if (origin === undefined || URL.parse(origin)?.host === host) return true;
  return callers === 'local' && isLocalName(origin, 'loopback');
}

async function bearsToken(authorization: string | undefined, file: string | undefined): Promise<boolean> {
  const [, scheme, credentials] = /^(Basic|Bearer) (.+)$/i.exec(authorization ?? '') ?? [];
  if (!file || !scheme || !credentials) return false;
  const offered = /basic/i.test(scheme)
    ? Buffer.from(credentials, 'base64').toString().split(':').at(-1)
    : credentials;
  const token = (await readFile(file, 'utf8').catch(() => '')).trim();
  const digest = (text = ''): Buffer => createHash('sha256').update(text).digest();
  return token.length >= 32 && timingSafeEqual(digest(offered), digest(token));
}
