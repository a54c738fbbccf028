import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { isIP, type Socket } from 'node:net';
import type { HttpBindings } from '@hono/node-server';
import type { Context, MiddlewareHandler } from 'hono';
import { getSignedCookie, setSignedCookie } from 'hono/cookie';
import { peerAccount } from '../../runner/sandbox/operator-port.ts';

type RequestContext = Context<{ Bindings: HttpBindings }>;

/** In seconds. */
const cookieLife = 7 * 24 * 60 * 60;

/** DNS rebinding needs a name that a stranger controls, so only addresses and the operator's own names pass. */
export function isKnownHost(c: Context, host: string): boolean {
  const name = new URL(c.req.url).hostname.replace(/^\[|\]$/g, '');
  return isIP(name) !== 0 || name === 'localhost' || name === host.toLowerCase();
}

export function knownHostsOnly(host: string): MiddlewareHandler {
  return async (c, next) => {
    if (isKnownHost(c, host)) return next();
    return c.text(
      'The panel does not answer to that name. Use its IP address, localhost or panel.host.',
      421,
    );
  };
}

/** `SameSite` is not enough: to a browser, a worker's preview on another port of this machine is the same site. */
export function isFromOwnPages(c: Context): boolean {
  const site = c.req.header('sec-fetch-site');
  return site ? site === 'same-origin' : c.req.header('origin') === new URL(c.req.url).origin;
}

export function ownPagesOnly(auth: PanelAuth): MiddlewareHandler {
  return async (c, next) => {
    const isProgram = c.req.header('origin') === undefined && auth.isToken(bearerToken(c));
    if (c.req.method === 'GET' || c.req.method === 'HEAD' || isProgram || isFromOwnPages(c)) return next();
    return c.text("Nothing was done: the request did not come from the panel's own pages.", 403);
  };
}

export function bearerToken(c: Context): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(c.req.header('authorization') ?? '')?.[1];
}

/** Who is let in: a browser that has exchanged the token for a cookie, or a program that bears it. */
export class PanelAuth {
  readonly #token: string;
  readonly #cookieName: string;
  readonly #accounts = new WeakMap<Socket, Promise<number | undefined>>();

  constructor(token: string) {
    this.#token = token;
    // Cookies ignore ports, so two panels on one machine need two names. By its prefix it is kept from previews.
    this.#cookieName = `steward-${this.#derived('name').slice(0, 8)}`;
  }

  isToken(offered: string | undefined): boolean {
    return same(offered, this.#token);
  }

  /** The cookie holds the time at which it ends, signed, so a copy of it ends too. */
  async admits(c: RequestContext): Promise<boolean> {
    if (this.isToken(bearerToken(c))) return true;
    return Date.now() < Number(await getSignedCookie(c, await this.#cookieKey(c), this.#cookieName));
  }

  /** Sets the cookie if this is the token, or the whole link that holds it. */
  async exchange(c: RequestContext, offered: string): Promise<boolean> {
    const token = URL.parse(offered)?.searchParams.get('token') ?? offered.trim();
    if (!same(token, this.#token)) return false;
    const ends = String(Date.now() + cookieLife * 1000);
    // Lax, so that a link from a chat or an alert opens its page. No GET changes anything.
    await setSignedCookie(c, this.#cookieName, ends, await this.#cookieKey(c), {
      httpOnly: true,
      sameSite: 'Lax',
      maxAge: cookieLife,
    });
    return true;
  }

  /**
   * A browser sends the cookie to any server that it visits on this host, another account's too. So the cookie is
   * good only for the account that signed in or, from another machine, for its address.
   */
  async #cookieKey(c: RequestContext): Promise<string> {
    const { socket } = c.env.incoming;
    if (!this.#accounts.has(socket)) this.#accounts.set(socket, peerAccount(socket));
    return this.#derived(`cookie of ${(await this.#accounts.get(socket)) ?? socket.remoteAddress}`);
  }

  #derived(purpose: string): string {
    return createHmac('sha256', this.#token).update(purpose).digest('hex');
  }
}

function same(offered: string | undefined, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return offered !== undefined && timingSafeEqual(digest(offered), digest(secret));
}
