import { randomBytes } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { messageOf } from '../domain/message-of.ts';
import type { Meter, ModelFault } from '../domain/usage.ts';
import { listen } from '../platforms/listen.ts';
import type { ModelEndpoint } from './endpoint.ts';
import { offeredToken } from './headers.ts';
import { ModelAccess, type GatewayTimings } from './model-access.ts';
import { refuse, RefusedCall } from './refusal.ts';
import { Upstream } from './upstream.ts';

export { modelEndpoint, type ModelEndpoint } from './endpoint.ts';

/** Stands between agents and their models. It alone has the keys, and it meters every request. */
export interface Gateway {
  grant(endpoint: ModelEndpoint, meter: Meter): ModelGrant;
  /** Cuts all that is in flight, and returns once it is recorded. */
  close(): Promise<void>;
}

/** The use of one model, for one turn or Eval. */
export interface ModelGrant {
  /** With the token as its key, this takes the place of the provider's address. */
  readonly baseUrl: string;
  readonly port: number;
  readonly token: string;
  /** The provider's failure, if no answer has come through since. The meter hears only of those that do not heal. */
  lastFault(): ModelFault | undefined;
  /** Whether a request is under way for which the model has written nothing. */
  awaitsAnswer(): boolean;
  /**
   * Ends the token, and returns once every request is recorded. One that is under way is recorded as an estimate,
   * which the provider's own figures replace if its answer ends soon.
   */
  revoke(): Promise<void>;
}

export interface GatewayOptions {
  readonly warn: (message: string) => void;
  /** Where HTTPS_PROXY and its like are read. */
  readonly env?: NodeJS.ProcessEnv;
  readonly timings?: Partial<GatewayTimings>;
}

const usualTimings: GatewayTimings = { retries: [500, 2000], longestWait: 5000, readOn: 30_000 };

export async function openGateway({ warn, env = process.env, timings }: GatewayOptions): Promise<Gateway> {
  const upstream = new Upstream(env);
  const options = { upstream, warn, timings: { ...usualTimings, ...timings } };
  const granted = new Map<string, ModelAccess>();
  const underWay = new Set<Promise<void>>();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.parse(request.url ?? '', 'http://gateway');
    const access = url && granted.get(offeredToken(request.headers, url));
    try {
      if (!access) throw new RefusedCall('unknownToken');
      await access.serve(request, url, response);
    } catch (error) {
      if (response.destroyed || request.errored) return;
      if (!(error instanceof RefusedCall))
        warn(`The gateway could not pass a request on: ${messageOf(error)}`);
      refuse(response, error instanceof RefusedCall ? error : new RefusedCall('malformed'));
      request.resume();
    } finally {
      await access?.recorded();
    }
  }

  // An idle connection is left for the agent to close, or it might send a request just as the gateway closes it.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const serving = serve(request, response).finally(() => underWay.delete(serving));
    underWay.add(serving);
  });
  const listening = await listen(server, { host: '127.0.0.1', port: 0 });
  const { port } = listening;

  return {
    grant(endpoint, meter) {
      const token = `steward-${randomBytes(24).toString('hex')}`;
      const access = new ModelAccess(endpoint, meter, options);
      granted.set(token, access);
      return {
        baseUrl: `http://127.0.0.1:${port}/v1`,
        port,
        token,
        lastFault: () => access.lastFault,
        awaitsAnswer: () => access.awaitsAnswer,
        revoke() {
          granted.delete(token);
          return access.revoke();
        },
      };
    },
    async close() {
      await Promise.all([listening.close(), upstream.close()]);
      await Promise.all(underWay);
    },
  };
}
