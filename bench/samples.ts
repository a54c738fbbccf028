// What the paths of routes and pages are filled with, in a seeded ledger.
import { ask } from '../src/app/commands/ask.ts';
import { startBatch } from '../src/app/commands/batches.ts';
import { addNote } from '../src/app/commands/memories.ts';
import { createToken } from '../src/app/commands/tokens.ts';
import type { Trials } from '../src/app/trials/trials.ts';
import { storeSchedule } from '../src/ledger/schedules.ts';
import { catchUpStats } from '../src/ledger/stats.ts';
import { storeRequest } from '../src/ledger/usage.ts';
import { trialsThatAccept } from '../test/support/trials.ts';
import type { FilledLedger } from '../test/unit/app/filled-ledger.ts';
import { modelRequest } from '../test/unit/domain/samples.ts';
import { OPEN } from './seeded-ledger.ts';

export const schedule = (id: string) => ({
  ...{ id, cron: '0 9 * * MON', timezone: 'UTC', instruction: 'Update the dependencies.' },
  repository: { forge: 'github', name: 'acme/docs' },
});

export interface Samples {
  /** By the name of a field, such as `ticket`. */
  readonly names: Record<string, string>;
  /** By the name or the pattern that each is limited to. */
  readonly tokens: Record<string, string>;
  readonly trials: Trials;
}

/** Stats add up again only the repositories that have changed, so one does before each call. */
export async function changeStats({ ledger, db }: FilledLedger, ticket: string): Promise<void> {
  await ledger.transact((tx) => storeRequest(tx, ticket, modelRequest({ cost: 0.01 }), 'github'));
  await catchUpStats(db);
}

/** Adds one of each record that a path can name. */
export async function addSamples(filled: FilledLedger, tickets: number): Promise<Samples> {
  const { operator, ledger, db } = filled;
  const ticket = `T-${tickets - OPEN + 1}`;
  const { trigger } = await db
    .selectFrom('tickets')
    .select('trigger')
    .where('id', '=', ticket)
    .executeTakeFirst();
  await ledger.transact((tx) => storeSchedule(tx, schedule('weekly'), Date.now() + 86_400_000));
  await addNote(operator, 'github', 'Write dates as ISO 8601.');
  const trials = trialsThatAccept(operator);
  const { id: trial } = await trials.ended((await trials.start(operator, { cases: 'builtIn', limit: 3 })).id);
  const names = {
    ...{ ticket, trigger, trial, schedule: 'weekly', part: 'worker', revision: '0' },
    request: (await ask(operator, 'Fix the typo.', 'github')).thread,
    batch: await startBatch(operator, { pattern: 'acme/*', text: 'Update the licence.' }),
  };
  const tokens = {};
  for (const [name, repository] of Object.entries({ one: 'acme/docs', many: 'acme/lib-*' }))
    tokens[repository] = (await createToken(operator, { name, repositories: [repository] })).token;
  return { names, tokens, trials };
}
