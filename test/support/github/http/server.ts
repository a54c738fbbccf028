import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { quotaJson } from '../json/accounts.ts';
import type { Credential, Stored } from '../state/records.ts';
import type { World } from '../state/world.ts';
import { errorAnswer, type Answer } from './answer.ts';
import { Api } from './api.ts';
import { Faults, isWrite, seenRequest, type Effect, type SeenRequest } from './faults.ts';
import { GIT_PATH, serveGit } from './git-http.ts';
import { Storage, STORAGE_PATH } from './storage.ts';

/** An Enterprise Server has REST under `/api/v3`, and GraphQL at `/api/graphql`. */
const ENTERPRISE_PREFIX = /^\/api(\/v3(?!\/graphql)|(?=\/graphql))/;
const LOG_PATH = /^\/job-logs\/(\d+)$/;

function jobLog(world: World, id: number): Answer {
  const job = world.repositories.flatMap(({ checkRuns }) => checkRuns).find((run) => run.id === id);
  if (!job) return { status: 404, raw: 'The specified blob does not exist.' };
  const time = job.updatedAt.replace('Z', '.0000000Z');
  const lines = job.log.replace(/\n$/, '').split('\n');
  return { status: 200, raw: lines.map((line) => `${time} ${line}\n`).join('') };
}

/** An ETag covers one page's body, and holds for one token only. */
function conditional(seen: SeenRequest, answer: Answer): Answer {
  if (seen.method !== 'GET' || answer.status !== 200 || answer.json === undefined) return answer;
  const tag = `"${createHash('sha256')
    .update(`${seen.headers.authorization?.split(' ')[1]} ${JSON.stringify(answer.json)}`)
    .digest('hex')}"`;
  const headers = { ...answer.headers, etag: `W/${tag}` };
  return seen.headers['if-none-match']?.includes(tag) ? { status: 304, headers } : { ...answer, headers };
}

/** Sends the answer, or as much of it as the faults let through. */
export function send(outgoing: ServerResponse, answer: Answer, seen: SeenRequest, effects: Effect[]) {
  const { status, json, raw = '', headers } = answer;
  const wire = effects.find((effect) => effect.wire)?.wire;
  if (wire === 'drop') return void outgoing.destroy();
  seen.status = status;
  seen.wasCut = wire === 'cut';
  const body = Buffer.from(json === undefined ? raw : JSON.stringify(json));
  const type = json === undefined ? 'text/plain' : 'application/json';
  const content = { 'content-type': `${type}; charset=utf-8`, 'content-length': body.length };
  outgoing.writeHead(status, { ...(status !== 204 && status !== 304 && content), ...headers });
  if (seen.wasCut && body.length > 0)
    outgoing.write(body.subarray(0, body.length / 2), () => outgoing.destroy());
  else outgoing.end(body);
}

/** The API and git on a loopback port, behind the journal, the quota and the faults. */
export class Server {
  readonly world: World;
  readonly api: Api;
  readonly faults: Faults;
  readonly storage: Storage;
  readonly requests: SeenRequest[] = [];
  readonly #gitRuns = new Set<Promise<Answer>>();
  readonly #http = createServer({ keepAliveTimeout: 0 });
  #closed = false;

  constructor(world: World) {
    this.world = world;
    this.api = new Api(world);
    this.storage = new Storage(world);
    this.faults = new Faults(world);
  }

  async listen(port: number) {
    const app = new Hono<{ Bindings: HttpBindings }>().all('*', async ({ req, env }) => {
      // A client that is killed while it sends has asked for nothing.
      const body = await req.arrayBuffer().catch(() => undefined);
      try {
        if (body) await this.#serve(req.raw, Buffer.from(body), env.outgoing);
      } catch (error) {
        this.api.defects.add(
          `${req.method} ${req.path} threw ${error instanceof Error ? error.stack : error}`,
        );
        env.outgoing.destroy();
      }
      return RESPONSE_ALREADY_SENT;
    });
    this.#http.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
    try {
      await once(this.#http.listen(port, '127.0.0.1'), 'listening');
    } catch (error) {
      await this.close();
      throw error;
    }
    this.world.url = `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
  }

  async close() {
    this.#closed = true;
    const closed = new Promise((resolve) => this.#http.close(resolve));
    this.#http.closeAllConnections();
    await Promise.allSettled([closed, ...this.#gitRuns]);
    await rm(this.world.directory, { recursive: true, force: true });
    if (this.api.defects.size > 0) {
      throw new Error(`The GitHub stand-in misbehaved:\n${[...this.api.defects].join('\n')}`);
    }
  }

  async #serve(request: Request, body: Buffer, outgoing: ServerResponse) {
    const url = new URL(request.url);
    const { pathname } = url;
    const credential = this.world.authenticate(request.headers.get('authorization') ?? '');
    const seen = seenRequest(request.method, url, Object.fromEntries(request.headers), body);
    seen.login = credential.viewer?.login;
    this.requests.push(seen);
    const effects = this.faults.strike(seen);

    for (const { before } of effects) await before?.(seen);
    const refusal = effects.find(({ instead }) => instead)?.instead?.() ?? this.#tooEarly(seen);
    if (refusal === 'drop' || this.#closed) return outgoing.destroy();
    let answer = refusal ?? (await this.#handle(request, body, credential, effects));
    for (const { after, rewrite } of refusal ? [] : effects) {
      await after?.(seen);
      answer = rewrite?.(answer) ?? answer;
    }

    if (![GIT_PATH, LOG_PATH, STORAGE_PATH].some((path) => path.test(pathname))) {
      answer = conditional(seen, answer);
      seen.charged = !refusal && answer.status !== 304 && pathname !== '/rate_limit';
      answer = { ...answer, headers: { ...this.#charge(credential, seen.charged), ...answer.headers } };
    }
    // From the clock that makes the stamps, which a test may hold.
    outgoing.setHeader('date', new Date(Date.now()).toUTCString());
    return send(outgoing, answer, seen, effects);
  }

  #tooEarly(seen: SeenRequest) {
    const isEarly =
      seen.login && isWrite(seen) && this.world.app?.lacksPermissionsYet(seen.headers.authorization);
    return isEarly ? errorAnswer(403, 'Resource not accessible by integration') : undefined;
  }

  #handle(request: Request, body: Buffer, credential: Credential, effects: Effect[]) {
    const url = new URL(request.url);
    url.pathname = url.pathname.replace(ENTERPRISE_PREFIX, '');
    if (GIT_PATH.test(url.pathname)) {
      const refusal = effects.find((effect) => effect.pushRefusal)?.pushRefusal;
      const run = serveGit(this.world, { request, body, credential, refusal });
      this.#gitRuns.add(run);
      return run.finally(() => this.#gitRuns.delete(run));
    }
    if (STORAGE_PATH.test(url.pathname)) return this.storage.serve(request, body, credential.viewer);
    const log = LOG_PATH.exec(url.pathname);
    if (log) return jobLog(this.world, Number(log[1]));
    if (!credential.viewer && request.headers.has('authorization'))
      return errorAnswer(401, 'Bad credentials');
    const lags = (item: Stored) => effects.some((effect) => effect.lags?.(item));
    const accept = request.headers.get('accept') ?? undefined;
    const answer = this.api.answer({
      method: request.method,
      url,
      ...credential,
      accept,
      body: body.toString(),
      lags,
    });
    return accept?.includes('.full+json') ? { ...answer, json: this.storage.rendered(answer.json) } : answer;
  }

  #charge(credential: Credential, charged: boolean) {
    const { viewer, installation } = credential;
    for (const payer of charged ? new Set([viewer, installation ?? viewer]) : [])
      this.world.charged.set(payer, (this.world.charged.get(payer) ?? 0) + 1);
    const quota = Object.entries({ ...quotaJson(this.world, credential), resource: 'core' });
    return Object.fromEntries(quota.map(([name, value]) => [`x-ratelimit-${name}`, `${value}`]));
  }
}
