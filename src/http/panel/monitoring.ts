import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import * as queries from '../../app/queries/index.ts';
import type { Db } from '../../ledger/database.ts';
import { isPaused } from '../../ledger/facts.ts';
import type { PanelContext } from './app.tsx';
import type { PanelAuth } from './auth.ts';
import { ticketSamples } from './ticket-metrics.ts';

/** These need no token, so that a monitor holds no power over Steward. Without one they give no text. */
export function monitoringRoutes(context: PanelContext, auth: PanelAuth): Hono<{ Bindings: HttpBindings }> {
  const { db } = context.operator.ledger;
  return new Hono<{ Bindings: HttpBindings }>()
    .get('/health', async (c) => {
      const found = await queries.allProblems(db, context.settings);
      const problems = (await auth.admits(c)) ? found : found.map(({ kind }) => ({ kind }));
      const healthy = found.length === 0;
      return c.json({ healthy, paused: await isPaused(db), problems }, healthy ? 200 : 503);
    })
    .get('/metrics', async (c) =>
      c.body(await metrics(context, await auth.admits(c)), 200, {
        'content-type': 'text/plain; version=0.0.4; charset=utf-8',
      }),
    );
}

async function metrics(
  {
    settings,
    operator: {
      ledger: { db },
    },
  }: PanelContext,
  hasToken: boolean,
): Promise<string> {
  const problems = await queries.allProblems(db, settings);
  const kinds = new Map<string, number>();
  for (const { kind } of problems) kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
  const tickets = await ticketSamples(db, hasToken);
  const reads = (await queries.lastReads(db)).map(({ name, at }) => [name, at / 1000] as const);
  const { slots, runners } = await queries.querySlotUse(db, settings.maxWorkers);
  const { held, wanted, max } = slots;
  const away = runners.filter(({ present }) => !present);
  return [
    metric('healthy', 'Whether there is no problem.', Number(problems.length === 0)),
    metric('problems', 'Problems that need the operator.', by('kind', kinds)),
    metric('paused', 'Whether Steward is paused.', Number(await isPaused(db))),
    metric('open_tickets', 'Tickets that have not ended.', tickets.open),
    metric('ended_tickets', 'Tickets that have ended and not resumed.', tickets.ended),
    metric('slots', 'Worker slots, held or waited for.', by('state', Object.entries({ held, wanted }))),
    metric('capacity', 'Worker slots of the runners that are present.', max ?? 0),
    metric('runners_away', 'Runners that have stopped checking in.', away.length),
    metric(
      'backlog',
      'Work that is recorded and not yet done.',
      by('kind', Object.entries(await queries.countBacklog(db))),
    ),
    metric('source_last_read_timestamp_seconds', 'When a source was last read.', by('source', reads)),
    ...(await modelMetrics(db)),
  ].join('');
}

async function modelMetrics(db: Db): Promise<string[]> {
  const { cost, tokens, requests, unpricedRequests: unknown } = await queries.allTimeUsage(db);
  const { input = 0, output = 0, cacheRead: cache_read = 0, cacheWrite: cache_write = 0 } = tokens ?? {};
  const today = await queries.usageToday(db);
  const tries = (await queries.allOutages(db)).map(
    ({ caller, nextTry }) => [caller, nextTry / 1000] as const,
  );
  return [
    metric('cost_dollars_total', 'The cost of the requests whose price is known.', cost ?? []),
    metric('cost_today_dollars', 'The same, since midnight UTC.', today.cost ?? []),
    metric(
      'tokens_total',
      'Tokens that the gateway has counted.',
      by('kind', Object.entries({ input, output, cache_read, cache_write })),
    ),
    metric(
      'model_requests_total',
      'Model requests, by whether their price is known.',
      by('price', Object.entries({ known: requests - unknown, unknown })),
    ),
    metric(
      'model_next_try_timestamp_seconds',
      'When a model that is down or limiting is tried next.',
      by('caller', tries),
    ),
  ];
}

/** Labels are Steward's own words, never a user's. */
function by(label: string, values: Iterable<readonly [string, number]>): string[] {
  return Array.from(values, ([name, value]) => `{${label}="${name}"} ${value}`);
}

function metric(shortName: string, help: string, samples: number | string[]): string {
  const name = `steward_${shortName}`;
  const lines = (Array.isArray(samples) ? samples : [` ${samples}`]).map((sample) => `${name}${sample}\n`);
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n${lines.join('')}`;
}
