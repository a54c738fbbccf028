import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import type { z } from 'zod';
import { downloads, operations } from '../../app/operations/index.ts';
import type { OperationHead, WriteContext } from '../../app/operations/operation.ts';
import { runOnce } from '../../app/operations/run-once.ts';
import { ticketNamed } from '../../app/queries/find-by-name.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { repositoryFilter } from '../../app/queries/repositories.ts';
import { oneLine } from '../../domain/markdown.ts';
import { messageOf } from '../../domain/message-of.ts';
import type { PanelContext } from '../panel/app.tsx';
import type { PanelAuth } from '../panel/auth.ts';
import { type ApiCaller, authorize, contextFor, identify } from './callers.ts';
import { ApiError, apiRoot, errorKinds, hasBody, pathFields, placeholder } from './contract.ts';
import { EventHub } from './event-hub.ts';
import { type FeedEntry, streamEvents } from './events.ts';
import { readOperationInput, parseIdempotencyKey } from './input.ts';
import { getOpenApi, openApiDocument } from './openapi.ts';
import { RateLimit, tooMany, usualLimits } from './rate-limit.ts';

type ApiEnv = { Bindings: HttpBindings };

interface ApiCall<Input extends z.ZodObject> {
  readonly c: Context<ApiEnv>;
  readonly caller: ApiCaller;
  readonly context: WriteContext;
  readonly input: z.output<Input>;
}

interface ApiRoute<Input extends z.ZodObject = z.ZodObject> {
  readonly head: OperationHead<Input>;
  answer(call: ApiCall<Input>): Promise<Response> | Response;
}

const refusalCodes = { unknown: 'not_found', invalid: 'invalid', conflict: 'conflict' } as const;

/** All under /api. Each call passes the same steps: who calls, how often, with what right, and with what input. */
export function apiRoutes(panel: PanelContext, auth: PanelAuth): Hono<ApiEnv> {
  const { operator, log, apiLimits: limits = usualLimits } = panel;
  const rates = { read: new RateLimit(limits.read, 'reads'), write: new RateLimit(limits.write, 'writes') };
  const failed = (where: string, error: unknown): void =>
    log.error(operator.redact(`The API failed on ${where}: ${messageOf(error)}`));

  /** Refused calls are counted by their address, so that they use up nothing of a token's. */
  async function admit(c: Context<ApiEnv>, access: OperationHead['access']): Promise<ApiCaller> {
    const caller = await identify(c, panel, auth).catch((error: unknown) => {
      rates.read.take(`from ${c.env.incoming.socket.remoteAddress ?? ''}`);
      throw error;
    });
    rates[access].take(caller.id);
    return caller;
  }

  const hub = new EventHub(operator.ledger.db, (error) => failed('the event stream', error));
  // `/batches/preview` must be tried before `/batches/{batch}`.
  const routes = [...tableRoutes(), eventRoute(hub, limits.streams), documentRoute()].sort(
    (a: ApiRoute, b: ApiRoute) => pathFields(a.head).length - pathFields(b.head).length,
  );
  const app = new Hono<ApiEnv>().use('/api/*', async (c, next) => {
    c.header('cache-control', 'no-store');
    await next();
  });
  const pathOf = ({ path }: OperationHead): string => apiRoot + path.replace(placeholder, ':$1');
  routes.forEach((route: ApiRoute) =>
    app.on(route.head.method, pathOf(route.head), async (c) => {
      const caller = await admit(c, route.head.access);
      authorize(caller, route.head);
      const input = await readOperationInput(c.req, route.head);
      // The token may have been revoked while its body came in.
      if (hasBody(route.head)) await identify(c, panel, auth);
      return route.answer({ c, caller, input, context: await contextFor(caller, panel) });
    }),
  );
  for (const path of new Set(routes.map(({ head }) => pathOf(head)))) {
    const allow = routes.flatMap(({ head }) => (pathOf(head) === path ? [head.method] : [])).join(', ');
    app.all(path, async (c) => {
      await admit(c, 'read');
      throw new ApiError('method_not_allowed', `That path takes ${allow}, and no ${c.req.method}.`, {
        allow,
      });
    });
  }
  return app
    .all('/api/*', async (c) => {
      await admit(c, 'read');
      throw new ApiError(
        'not_found',
        `The API has no ${oneLine(c.req.path, 200)}. ${apiRoot}/openapi.json lists its routes.`,
      );
    })
    .onError((error, c) => {
      const known = error instanceof Refusal ? new ApiError(refusalCodes[error.kind], error.message) : error;
      if (!(known instanceof ApiError)) failed(c.req.path, error);
      const { code, message, headers } =
        known instanceof ApiError ? known : new ApiError('internal', errorKinds.internal.when);
      return c.json({ error: { code, message } }, errorKinds[code].status, headers);
    });
}

function tableRoutes(): ApiRoute[] {
  const answering = operations.map((operation): ApiRoute => ({
    head: operation,
    async answer({ c, caller, context, input }) {
      const key = parseIdempotencyKey(c.req.header('idempotency-key'));
      const outcome =
        operation.access === 'write' && !operation.answersWithSecret && key !== undefined
          ? await runOnce(operation, context, input, { caller: caller.id, key })
          : ({ kind: 'done', answer: await operation.run(context, input) } as const);
      if (outcome.kind === 'mismatch') {
        const fix = 'Give each request a key of its own.';
        throw new ApiError(
          'key_reused',
          `That Idempotency-Key was used for another request, so nothing was done. ${fix}`,
        );
      }
      if (outcome.kind === 'repeated') c.header('idempotent-replayed', 'true');
      return c.body(JSON.stringify(outcome.answer), operation.status ?? 200, {
        'content-type': 'application/json',
      });
    },
  }));
  const downloading = downloads.map((download): ApiRoute => ({
    head: download,
    answer: async ({ c, context, input }) =>
      streamed(c, download.mediaType, await download.run(context, input)),
  }));
  return [...answering, ...downloading];
}

function eventRoute(hub: EventHub, mostStreams: number): ApiRoute<typeof streamEvents.input> {
  return {
    head: streamEvents,
    async answer({ c, caller, context: { db }, input }) {
      const repositories = await repositoryFilter(db, input.repository);
      const ticket = input.ticket === undefined ? undefined : (await ticketNamed(db, input.ticket)).id;
      const wants = (entry: FeedEntry): boolean =>
        (!ticket || entry.ticket === ticket) && (repositories?.includes(entry.repository?.key ?? '') ?? true);
      if (hub.streamsOf(caller) >= mostStreams)
        throw tooMany(`A token may have ${mostStreams} open streams.`, 10);

      const [{ outgoing }, ending] = [c.env, new AbortController()];
      if (outgoing.closed) ending.abort();
      outgoing.once('close', () => ending.abort());
      // A reader that has stalled would never take a polite end.
      ending.signal.addEventListener('abort', () => outgoing.writableEnded || outgoing.destroy());
      const lastEventId = c.req.header('last-event-id') ?? input.after;
      // Without this header, nginx would gather the events before it passes them on.
      c.header('x-accel-buffering', 'no');
      return streamed(c, 'text/event-stream', await hub.open({ caller, lastEventId, wants, ending }));
    },
  };
}

function documentRoute(): ApiRoute {
  let document: object | undefined;
  return { head: getOpenApi, answer: ({ c }) => c.json((document ??= openApiDocument())) };
}

/** The next piece is made only once the reader has taken the last. */
function streamed(c: Context<ApiEnv>, mediaType: string, pieces: AsyncIterable<string>): Response {
  const iterator = pieces[Symbol.asyncIterator]();
  const source = {
    async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const piece = await iterator.next();
      if (piece.done) controller.close();
      else controller.enqueue(Buffer.from(piece.value));
    },
  };
  const body = new ReadableStream<Uint8Array>(source, { highWaterMark: 0 });
  // Without this header, Hono's server would gather the first pieces to see whether they are all.
  return c.body(body, 200, { 'content-type': `${mediaType}; charset=utf-8`, 'transfer-encoding': 'chunked' });
}
