import { Readable } from 'node:stream';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { proxiesIn } from '../domain/proxies.ts';
import { isLoopback } from '../platforms/loopback.ts';
import type { ModelCall } from './call.ts';

const MINUTE = 60_000;

/** A model may think, or a local one read its prompt, for minutes before it says anything. */
const timeouts = { keepAliveTimeout: MINUTE, headersTimeout: 10 * MINUTE, bodyTimeout: 10 * MINUTE };

/** The connections to providers. They are kept alive, go through the operator's proxy, and follow no redirect. */
export class Upstream {
  readonly #remote: Dispatcher;
  /** A proxy's loopback is not this machine's. */
  readonly #local = new Agent(timeouts);

  constructor(env: NodeJS.ProcessEnv) {
    const noProxy = env.no_proxy ?? env.NO_PROXY ?? '';
    this.#remote = new EnvHttpProxyAgent({ ...timeouts, ...proxiesIn(env), noProxy });
  }

  /** Calls `onSent` once a connection has taken the request. */
  send(call: ModelCall, signal: AbortSignal, onSent: () => void): Promise<Dispatcher.ResponseData> {
    const { url } = call;
    const headers = { ...call.headers, 'content-length': String(call.body.length) };
    const body = Readable.from([call.body]).once('end', onSent);
    const dispatcher = isLoopback(url.hostname) ? this.#local : this.#remote;
    const { origin, pathname, search } = url;
    return dispatcher.request({ origin, path: pathname + search, method: 'POST', headers, body, signal });
  }

  async close(): Promise<void> {
    await Promise.all([this.#remote.destroy(), this.#local.destroy()]);
  }
}
