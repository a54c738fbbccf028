import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { getSignedCookie, setSignedCookie } from 'hono/cookie';

/** In seconds. */
const cookieLife = 7 * 24 * 60 * 60;

/** DNS rebinding needs a name that a stranger controls, so only addresses and the operator's own names pass. */
export function knownHostsOnly(host: string): MiddlewareHandler {
  return async (c, next) => {
    const name = new URL(c.req.url).hostname.replace(/^\[|\]$/g, '');
    if (isIP(name) || name === 'localhost' || name === host.toLowerCase()) return next();
    return c.text(
      'The panel does not answer to that name. Use its IP address, localhost or panel.host.',
      421,
    );
  };
}

/** `SameSite` is not enough: to a browser, a worker's preview on another port of this machine is the same site. */
export const ownPagesOnly: MiddlewareHandler = async (c, next) => {
  if (c.req.method === 'GET' || c.req.method === 'HEAD') return next();
  const site = c.req.header('sec-fetch-site');
  const own = site ? site === 'same-origin' : c.req.header('origin') === new URL(c.req.url).origin;
  return own ? next() : c.text("Nothing was done: the request did not come from the panel's own pages.", 403);
};

/** Who is let in: a browser that has exchanged the token for a cookie, or a program that bears it. */
export class Door {
  readonly #token: string;
  readonly #cookie: { readonly name: string; readonly key: string };

  constructor(token: string) {
    const derived = (purpose: string): string => createHmac('sha256', token).update(purpose).digest('hex');
    this.#token = token;
    // Cookies ignore ports, so two panels on one machine need two names. By its prefix it is kept from previews.
    this.#cookie = { name: `steward-${derived('name').slice(0, 8)}`, key: derived('cookie key') };
  }

  /** The cookie holds the time at which it ends, signed, so a copy of it ends too. */
  async admits(c: Context): Promise<boolean> {
    const borne = /^Bearer (.+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
    if (same(borne, this.#token)) return true;
    return Date.now() < Number(await getSignedCookie(c, this.#cookie.key, this.#cookie.name));
  }

  /** Sets the cookie if this is the token, or the whole link that holds it. */
  async exchange(c: Context, offered: string): Promise<boolean> {
    const token = URL.parse(offered)?.searchParams.get('token') ?? offered.trim();
    if (!same(token, this.#token)) return false;
    const { name, key } = this.#cookie;
    const ends = String(Date.now() + cookieLife * 1000);
    // Lax, so that a link from a chat or an alert opens its page. No GET changes anything.
    await setSignedCookie(c, name, ends, key, { httpOnly: true, sameSite: 'Lax', maxAge: cookieLife });
    return true;
  }
}

function same(offered: string | undefined, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return offered !== undefined && timingSafeEqual(digest(offered), digest(secret));
}
