import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { Readable } from 'node:stream';
import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { except } from 'hono/combine';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import type { AppContext } from '../../app/context.ts';
import { checkIn } from '../../app/scheduling/runner-registry.ts';
import { controlApi } from '../../app/turns/serve-runner.ts';
import type { RunnerTokens } from '../../config/runner-tokens.ts';
import type { RunnersSection } from '../../config/runners-section.ts';
import { runnerName } from '../../config/schema.ts';
import { writtenCapOver } from '../../domain/budgets.ts';
import { messageOf } from '../../domain/message-of.ts';
import { PassingFailure } from '../../domain/passing-failure.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { idleDirectories } from '../../ledger/directories.ts';
import { findRunner, moveDeadlines, unknownBoot } from '../../ledger/runners.ts';
import { findTicket } from '../../ledger/tickets.ts';
import { type Listening, serveHttp } from '../../platforms/listen.ts';
import { isRunnerToken } from './tokens.ts';
import { serveTunnel } from './tunnel.ts';
import {
  bootHeader,
  fromHeader,
  jsonHeader,
  nameHeader,
  protocolHeader,
  protocolMismatch,
  protocolVersion,
  requests,
  type RunnerTemporal,
  toHeader,
} from './wire.ts';

const largestJson = 32 * 2 ** 20;

export interface RunnerApiOptions extends RunnersSection {
  readonly tokens: RunnerTokens;
  readonly stateDir: string;
  readonly temporal: RunnerTemporal;
}

type RunnerCall = Context<{ Bindings: HttpBindings }>;

/** Serves control's API to runners on other machines. */
export async function serveRunners(control: AppContext, options: RunnerApiOptions): Promise<Listening> {
  const { host, port, patience, tls, temporal } = options;
  // Time that the service was down does not count against a runner.
  await moveDeadlines(control.ledger.db, () => Date.now() + patience);

  const server = tls ? await tlsServer(tls) : createServer();
  const tunnel = serveTunnel(temporal.address, (request) => isRunner(request, options));
  const address = { host, port, purpose: 'listen for runners', section: 'runners' };
  return serveHttp(server.on('upgrade', tunnel), routes(control, options), address);
}

async function tlsServer(files: NonNullable<RunnersSection['tls']>): Promise<Server> {
  try {
    return createTlsServer({ cert: await readFile(files.cert), key: await readFile(files.key) });
  } catch (error) {
    const fix = 'Name a PEM certificate in runners.tls.cert, and its unencrypted key in runners.tls.key.';
    throw new SetupError('settings', `runners.tls cannot be used (${messageOf(error)}). ${fix}`);
  }
}

function isRunner({ headers }: IncomingMessage, { tokens, stateDir }: RunnerApiOptions): boolean {
  const name = runnerName.safeParse(headers[nameHeader]).data;
  const token = /^Bearer (.+)$/.exec(headers.authorization ?? '')?.[1];
  return name !== undefined && token !== undefined && isRunnerToken(name, token, tokens, stateDir);
}

function routes(control: AppContext, options: RunnerApiOptions): Hono<{ Bindings: HttpBindings }> {
  const { temporal, patience } = options;
  const { ledger, redact } = control;
  const api = controlApi(control);
  const app = new Hono<{ Bindings: HttpBindings }>().basePath('/runner');
  const replaced = (): HTTPException =>
    new HTTPException(409, { message: 'Another runner has taken this name.' });

  app.onError((error, c) => {
    if (error instanceof PassingFailure) return c.text(redact(error.message), 503);
    const status = error instanceof HTTPException ? error.status : error instanceof z.ZodError ? 400 : 500;
    return c.text(redact(error.message), status);
  });
  app.use(async (c, next) => {
    if (!isRunner(c.env.incoming, options))
      throw new HTTPException(401, { message: 'The token is not that of this runner.' });
    const message = protocolMismatch(c.req.header(protocolHeader), protocolVersion);
    if (message) throw new HTTPException(426, { message });
    await next();
    c.header(protocolHeader, protocolVersion);
  });
  // The mirror sets the limit of a hand-in.
  app.use(except(['/runner/handIn', '/runner/handInLfs'], bodyLimit({ maxSize: largestJson })));

  app.post('/checkIn', async (c) => {
    const runner = { ...requests.checkIn.parse(await c.req.json()), ...identifyCaller(c) };
    const disowned = await ledger.transact((tx) => checkIn(tx, runner, patience));
    if (!disowned) throw replaced();
    const idle = await idleDirectories(ledger.db, runner.name, Date.now() - control.keepDirectories);
    return c.json({ temporal, disowned, idle, writtenCap: writtenCapOver('agent', ledger.options.budgets) });
  });

  /** A runner may ask only about a ticket that is its own now. */
  async function own<Input extends { ticket: string }>(
    c: RunnerCall,
    schema: z.ZodType<Input>,
    json?: unknown,
  ): Promise<Input> {
    const input = schema.parse(json ?? (await c.req.json()));
    const { name, boot } = identifyCaller(c);
    const known = await findRunner(ledger.db, name);
    if (!known || known.boot === unknownBoot)
      throw new HTTPException(403, { message: 'The ledger was restored, so this work is over.' });
    if (known.boot !== boot) throw replaced();
    if ((await findTicket(ledger.db, input.ticket))?.runner === name) return input;
    throw new HTTPException(403, {
      message: `${input.ticket} is not on this runner any more. Stop working on it.`,
    });
  }
  function serve<Input extends { ticket: string }>(
    method: string,
    schema: z.ZodType<Input>,
    work: (input: Input) => Promise<object | void>,
  ): void {
    app.post(`/${method}`, async (c) => Response.json((await work(await own(c, schema))) ?? null));
  }

  app.post('/fetchCommits', async (c) => {
    const { ticket, have, clone } = await own(c, requests.fetchCommits);
    return bundleResponse(await api.fetchCommits(ticket, have, clone));
  });
  app.post('/fetchHandedIn', async (c) => {
    const { ticket, commit, have } = await own(c, requests.fetchHandedIn);
    return bundleResponse({ bundle: await api.fetchHandedIn(ticket, commit, have) });
  });
  app.post('/handIn', async (c) => {
    const { commit, hasBundle, ...turn } = await own(
      c,
      requests.handIn,
      fromHeader(c.req.header(jsonHeader)),
    );
    return bundleResponse(await api.handIn(turn, commit, hasBundle ? bodyStream(c) : undefined));
  });
  app.post('/fetchLfs', async (c) => {
    const { ticket, pointers } = await own(c, requests.fetchLfs);
    return bundleResponse({ bundle: await api.fetchLfs(ticket, pointers) });
  });
  app.post('/handInLfs', async (c) => {
    const { pointer, ...turn } = await own(c, requests.handInLfs, fromHeader(c.req.header(jsonHeader)));
    await api.handInLfs(turn, pointer, bodyStream(c));
    return c.json(null);
  });
  app.post('/fetchSubmodule', async (c) => {
    const { ticket, chain } = await own(c, requests.fetchSubmodule);
    return bundleResponse(await api.fetchSubmodule(ticket, chain));
  });
  serve('terms', requests.terms, ({ ticket }) => api.terms(ticket));
  serve('beginTurn', requests.beginTurn, (turn) => api.beginTurn(turn));
  serve('sessionOpened', requests.sessionOpened, ({ session, ...turn }) => api.sessionOpened(turn, session));
  serve('steering', requests.steering, (turn) => api.steering(turn));
  serve('fetchPictures', requests.fetchPictures, ({ ticket, pictures, takesImages }) =>
    api.fetchPictures(ticket, pictures, takesImages),
  );
  serve('callTool', requests.callTool, ({ call, ...turn }) => api.callTool(turn, call));
  serve('checklistChanged', requests.checklistChanged, ({ items, ...turn }) =>
    api.checklistChanged(turn, items),
  );
  serve('appendLog', requests.appendLog, ({ ticket, entry }) => api.appendLog(ticket, entry));
  serve('admitRequest', requests.admitRequest, async ({ ticket }) => ({
    cap: await api.admitRequest(ticket),
  }));
  // The money is spent, even if the ticket has moved to another runner while the line was down.
  app.post('/recordRequest', async (c) => {
    const { ticket, request } = requests.recordRequest.parse(await c.req.json());
    return c.json({ cap: await api.recordRequest(ticket, request) });
  });
  serve('modelAnswered', requests.modelAnswered, (turn) => api.modelAnswered(turn));
  serve('spent', requests.spent, ({ ticket, cost, id }) => api.spent(ticket, cost, id));
  serve('jobStarted', requests.jobStarted, ({ ticket, job, command }) =>
    api.jobStarted(ticket, job, command),
  );
  serve('jobEnded', requests.jobEnded, ({ ticket, job, result }) => api.jobEnded(ticket, job, result));
  return app;
}

/** Destroying the request itself would cut off the answer that says why it was refused. */
function bodyStream(c: RunnerCall): Readable {
  return Readable.from(c.env.incoming.iterator({ destroyOnReturn: false }));
}

function identifyCaller(c: RunnerCall): { name: string; boot: string } {
  return { name: runnerName.parse(c.req.header(nameHeader)), boot: z.uuid().parse(c.req.header(bootHeader)) };
}

function bundleResponse({ bundle, ...json }: { readonly bundle: Readable | undefined }): Response {
  const headers = { [jsonHeader]: toHeader({ ...json, hasBundle: bundle !== undefined }) };
  return new Response(bundle && Readable.toWeb(bundle), {
    headers: { ...headers, 'content-type': 'application/octet-stream' },
  });
}
