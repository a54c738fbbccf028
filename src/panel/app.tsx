import type { HttpBindings } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { etag } from 'hono/etag';
import { secureHeaders } from 'hono/secure-headers';
import { messageOf } from '../domain/message-of.ts';
import { Refusal } from '../service/queries/index.ts';
import { Door, knownHostsOnly, ownPagesOnly } from './access.ts';
import { actionRoutes } from './actions.ts';
import { assetRoutes } from './assets.ts';
import type { PanelContext } from './context.ts';
import { monitoringRoutes } from './monitoring.ts';
import { Apology, SignIn } from './pages/doorstep.tsx';
import { pageRoutes } from './routes.tsx';

const [own, none] = [["'self'"], ["'none'"]];

const headers = secureHeaders({
  contentSecurityPolicy: {
    ...{ defaultSrc: none, baseUri: none, frameAncestors: none },
    ...{ scriptSrc: own, styleSrc: own, imgSrc: own, connectSrc: own, formAction: own },
  },
  // With no-referrer, a browser would send the panel's own forms with `Origin: null`.
  referrerPolicy: 'same-origin',
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

const refusalStatus = { unknown: 404, invalid: 400, conflict: 409 } as const;

export function panelApp(context: PanelContext, token: string): Hono {
  const { settings, operator, log } = context;
  const door = new Door(token);
  return new Hono()
    .use(headers, knownHostsOnly(settings.panel.host), ownPagesOnly, etag())
    .route('/', assetRoutes())
    .use(async (c, next) => {
      c.header('cache-control', 'no-store');
      await next();
    })
    .route('/', monitoringRoutes(context, door))
    .use(signedIn(door))
    .route('/', pageRoutes(context))
    .route('/', actionRoutes(context))
    .notFound((c) => c.html(<Apology title="Not found" message="The panel has no such page." />, 404))
    .onError((error, c) => {
      const refused = error instanceof Refusal;
      if (!refused) log.error(operator.redact(`The panel failed on ${c.req.path}: ${messageOf(error)}`));
      const status = refused ? refusalStatus[error.kind] : 500;
      const message = refused ? error.message : "That failed. The service's log has the cause.";
      if (c.req.method === 'POST') return c.text(message, status);
      return c.html(
        <Apology title={status === 404 ? 'Not found' : 'Cannot show that'} message={message} />,
        status,
      );
    });
}

function signedIn(door: Door): MiddlewareHandler<{ Bindings: HttpBindings }, string> {
  return async (c, next) => {
    const offered = c.req.query('token');
    if (offered !== undefined && (await door.exchange(c, offered))) {
      // Takes the token out of the address bar. Two leading slashes would name another site.
      const url = new URL(c.req.url);
      url.searchParams.delete('token');
      return c.redirect(url.pathname.replace(/^\/+/, '/') + url.search, 303);
    }
    if (await door.admits(c)) return next();
    if (c.req.method === 'POST')
      return c.text('Nothing was done: open the link from `steward panel` first.', 401);
    return c.html(<SignIn refused={offered !== undefined} />, 401);
  };
}
