// Compares what is served from a ledger of 100 tickets and from one of 100,000.
import { Agent, request } from 'node:http';
import { pino } from 'pino';
import { startPanel } from '../src/http/panel/app.tsx';
import { freePort } from '../test/support/ports.ts';
import type { FilledLedger } from '../test/unit/app/filled-ledger.ts';
import { duration, type Figure, median, percentile, type Size, timed, times } from './figure.ts';
import { addSamples, type Samples } from './samples.ts';
import { REPOSITORIES, seededLedger } from './seeded-ledger.ts';

const FEW = 100;
const SLOWEST_P95 = 100;

export interface Served extends Samples {
  readonly filled: FilledLedger;
  readonly tickets: number;
  readonly origin: string;
  /** The panel's. */
  readonly token: string;
}

export interface HttpCall {
  readonly path: string;
  readonly method?: string;
  readonly body?: unknown;
  /** By default the panel's. */
  readonly token?: string;
  readonly headers?: Record<string, string>;
}

/** A path to GET, or a function that makes each call ready, outside the measured time. */
export type Probe = string | { readonly name: string; prepare(served: Served): Promise<HttpCall> | HttpCall };

/** The panel and the API over both ledgers, the small one first. The limits on a token's calls are lifted. */
export async function withBothLedgers<T>({ quick }: Size, use: (both: Served[]) => Promise<T>): Promise<T> {
  const unlimited = { burst: Infinity, perSecond: 1 };
  const apiLimits = { read: unlimited, write: unlimited, streams: 100 };
  const [both, closers]: [Served[], (() => Promise<void>)[]] = [[], []];
  try {
    for (const tickets of [FEW, quick ? 2000 : 100_000]) {
      const filled = await seededLedger(tickets);
      closers.push(() => filled.close());
      const samples = await addSamples(filled, tickets);
      closers.push(() => samples.trials.close());
      const settings = { ...filled.settings, panel: { host: '127.0.0.1', port: await freePort() } };
      const panel = await startPanel({
        settings,
        operator: filled.operator,
        service: { trials: samples.trials },
        log: pino({ level: 'error' }),
        apiLimits,
      });
      closers.push(() => panel.close());
      const { origin, searchParams } = new URL(panel.link);
      both.push({
        ...samples,
        filled,
        tickets,
        origin,
        token: searchParams.get('token'),
      });
    }
    return await use(both);
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

/** `what` names the probes in the row's title, as in "API routes". The two ledgers take turns, call by call. */
export async function compareSizes(
  what: string,
  both: Served[],
  probes: readonly Probe[],
  samples = 20,
): Promise<Figure> {
  const results = [];
  for (const probe of probes) {
    const { name, prepare } =
      typeof probe === 'string' ? { name: probe, prepare: () => ({ path: probe }) } : probe;
    const taken: number[][] = [[], []];
    // The first two compile the code and the statements.
    for (let sample = -2; sample < samples; sample++) {
      for (const [index, served] of both.entries()) {
        const call = await prepare(served);
        const time = await timed(() => send(served, call));
        if (sample >= 0) taken[index].push(time);
      }
    }
    const [few, many] = taken.map(median);
    results.push({ name, few, many, ratio: many / few, p95: percentile(taken[1], 95) });
  }
  const [[steepest], [slowest]] = ['ratio', 'p95'].map((by) => results.toSorted((a, b) => b[by] - a[by]));
  const missed = results.filter(({ ratio, p95 }) => ratio > 2 || p95 >= SLOWEST_P95);
  const told = ({ name, many, ratio, p95 }) =>
    `\`${name}\` ${duration(many)} (${times(ratio)}, p95 ${duration(p95)})`;
  if (process.env.BENCH_DETAIL) for (const result of results) console.error(`  ${told(result)}`);
  return {
    title: `${probes.length} ${what}, with ${both[1].tickets} tickets in ${REPOSITORIES} repositories`,
    measured: `at most ${times(steepest.ratio)} (\`${steepest.name}\`), p95 at most ${duration(slowest.p95)} (\`${slowest.name}\`)`,
    baseline: `medians of ${duration(steepest.few)} and ${duration(slowest.few)} with ${FEW}`,
    target: `at most 2×, p95 under ${SLOWEST_P95} ms`,
    met: missed.length === 0,
    notes: missed.length > 0 ? [`Missed: ${missed.map(told).join(', ')}.`] : [],
  };
}

const agent = new Agent({ keepAlive: true });

/** Reads the whole answer, or a stream's first piece. Any status but success fails the row. */
function send({ origin, token }: Served, call: HttpCall): Promise<void> {
  const { path, method = 'GET', body } = call;
  const headers = { authorization: `Bearer ${call.token ?? token}`, ...call.headers };
  return new Promise((resolve, reject) => {
    const sending = request(origin + path, { method, headers, agent }, (answer) => {
      const pieces: Buffer[] = [];
      const isStream = answer.headers['content-type']?.startsWith('text/event-stream');
      answer.on('data', (piece) => (isStream ? resolve(void answer.destroy()) : pieces.push(piece)));
      answer.on('end', () =>
        answer.statusCode < 300
          ? resolve()
          : reject(
              new Error(
                `${method} ${path}: ${answer.statusCode} ${Buffer.concat(pieces).toString().slice(0, 300)}`,
              ),
            ),
      );
    });
    sending.on('error', reject).end(body === undefined ? undefined : JSON.stringify(body));
  });
}
