import { createServer } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { etag } from 'hono/etag';
import { secureHeaders } from 'hono/secure-headers';
import type { Logger } from 'pino';
import type { Operator } from '../../app/commands/index.ts';
import type { ServiceParts } from '../../app/operations/operation.ts';
import { Refusal } from '../../app/queries/index.ts';
import type { Settings } from '../../config/index.ts';
import { messageOf } from '../../domain/message-of.ts';
import { serveHttp } from '../../platforms/listen.ts';
import type { ApiLimits } from '../api/rate-limit.ts';
import { apiRoutes } from '../api/routes.ts';
import { actionRoutes } from './actions.ts';
import { knownHostsOnly, ownPagesOnly, PanelAuth } from './auth.ts';
import { monitoringRoutes } from './monitoring.ts';
import { ErrorPage, SignIn } from './pages/public-layout.tsx';
import { assetRoutes, pageRoutes } from './routes.tsx';
import { panelLink, panelToken } from './token.ts';

/** The service, as the panel sees it. */
export interface PanelContext {
  readonly settings: Settings;
  readonly operator: Operator;
  readonly log: Logger;
  readonly service?: ServiceParts;
  readonly apiLimits?: ApiLimits;
}

export interface Panel {
  /** Its address, with the token. */
  readonly link: string;
  close(): Promise<void>;
}

export async function startPanel(context: PanelContext): Promise<Panel> {
  const { stateDir, panel } = context.settings;
  const token = await panelToken(stateDir);
  const address = { ...panel, purpose: 'serve the panel', section: 'panel' };
  const listening = await serveHttp(createServer(), panelApp(context, token), address);
  return { link: panelLink(panel, token), close: () => listening.close() };
}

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

function panelApp(context: PanelContext, token: string): Hono<{ Bindings: HttpBindings }> {
  const { settings, operator, log } = context;
  const auth = new PanelAuth(token);
  return new Hono<{ Bindings: HttpBindings }>()
    .use(headers)
    .route('/', apiRoutes(context, auth))
    .use(knownHostsOnly(settings.panel.host), ownPagesOnly(auth), etag())
    .route('/', assetRoutes())
    .use(async (c, next) => {
      c.header('cache-control', 'no-store');
      await next();
    })
    .route('/', monitoringRoutes(context, auth))
    .use(signedIn(auth))
    .route('/', pageRoutes(context))
    .route('/', actionRoutes(context))
    .notFound((c) => c.html(<ErrorPage title="Not found" message="The panel has no such page." />, 404))
    .onError((error, c) => {
      const refused = error instanceof Refusal;
      if (!refused) log.error(operator.redact(`The panel failed on ${c.req.path}: ${messageOf(error)}`));
      const status = refused ? refusalStatus[error.kind] : 500;
      const message = refused ? error.message : "That failed. The service's log has the cause.";
      if (c.req.method === 'POST') return c.text(message, status);
      const { pathname, search } = new URL(c.req.url);
      const unfiltered = refused && search ? pathname : undefined;
      return c.html(
        <ErrorPage
          title={status === 404 ? 'Not found' : 'Cannot show that'}
          message={message}
          unfiltered={unfiltered}
        />,
        status,
      );
    });
}

function signedIn(auth: PanelAuth): MiddlewareHandler<{ Bindings: HttpBindings }, string> {
  return async (c, next) => {
    const offered = c.req.query('token');
    if (offered !== undefined && (await auth.exchange(c, offered))) {
      // Takes the token out of the address bar. Two leading slashes would name another site.
      const url = new URL(c.req.url);
      url.searchParams.delete('token');
      return c.redirect(url.pathname.replace(/^\/+/, '/') + url.search, 303);
    }
    if (await auth.admits(c)) return next();
    if (c.req.method === 'POST')
      return c.text('Nothing was done: open the link from `steward panel` first.', 401);
    return c.html(<SignIn refused={offered !== undefined} />, 401);
  };
}
