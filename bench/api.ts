// Every route of the API, as the table of operations has them. One that cannot be called from here fails the row.
import { randomUUID } from 'node:crypto';
import { ask } from '../src/app/commands/ask.ts';
import { startBatch } from '../src/app/commands/batches.ts';
import { addNote } from '../src/app/commands/memories.ts';
import { createToken } from '../src/app/commands/tokens.ts';
import { draftMemory } from '../src/app/memory/changes.ts';
import { downloads, operations } from '../src/app/operations/index.ts';
import { stopTicket } from '../src/app/operations/tickets.ts';
import { queryPrompts } from '../src/app/queries/index.ts';
import { apiRoot, hasBody, pathFields, placeholder } from '../src/http/api/contract.ts';
import { streamEvents } from '../src/http/api/events.ts';
import { getOpenApi } from '../src/http/api/openapi.ts';
import { storeMemory } from '../src/ledger/memories.ts';
import { storeSchedule } from '../src/ledger/schedules.ts';
import { treatTrigger } from '../src/ledger/triggers.ts';
import { settingsText } from '../test/unit/app/filled-ledger.ts';
import type { Figure, Size } from './figure.ts';
import { changeStats, schedule } from './samples.ts';
import { compareSizes, type Probe, type Served, withBothLedgers } from './scaling.ts';

type Input = Record<string, unknown>;

let issue = 10_000_000;
const text = () => `Fix the typo ${randomUUID()}.`;
const newBatch = ({ filled }: Served) =>
  startBatch(filled.operator, { pattern: 'acme/lib-1*', text: text() });
const base = async ({ filled }: Served) => (await queryPrompts(filled.db)).revision;

async function newTicket({ filled }: Served, report?: object): Promise<Input> {
  const { id } = await filled.ticket(issue++);
  if (report) await filled.work(id, report);
  return { ticket: id };
}

/** For the routes that need more than a sample's name. Each makes what its call uses up. */
const inputs: Record<string, (served: Served) => Promise<Input> | Input> = {
  previewBatch: () => ({ pattern: 'acme/*' }),
  tryPolicy: () => ({ settings: settingsText('{ allow: [writer] }'), triggers: 50 }),
  showStats: ({ filled, names }) => changeStats(filled, names.ticket).then(() => ({})),
  // An export is as long as what it matches.
  exportAudit: ({ names }) => ({ ticket: names.ticket }),
  stopTicket: (served) => newTicket(served),
  retryTicket: (served) => newTicket(served, { state: 'blocked' }),
  approveTicket: (served) => newTicket(served, { state: 'plan' }),
  replyToTicket: async (served) => ({ ...(await newTicket(served)), text: text() }),
  createRequest: () => ({ text: text(), repository: 'acme/docs' }),
  answerRequest: async ({ filled }) => {
    const request = await ask(filled.operator, text());
    await filled.judge(request, { kind: 'answer', reason: 'It names no repository.' });
    await filled.ledger.transact((tx) =>
      treatTrigger(tx, request.id, { disposition: 'judging', reason: '' }),
    );
    return { request: request.thread, text: 'acme/docs' };
  },
  startBatch: () => ({ pattern: 'acme/lib-1*', text: text() }),
  stopBatch: async (served) => ({ batch: await newBatch(served) }),
  retryBatch: async (served) => ({ batch: await newBatch(served), budget: 200 }),
  reevaluateTrigger: async ({ filled }) => ({
    trigger: (await filled.comment(issue++, { disposition: 'filtered' })).trigger.id,
  }),
  savePrompt: async (served) => ({ text: text(), base: await base(served) }),
  resetPrompt: async (served) => ({ base: await base(served) }),
  async startTrial({ trials }) {
    await trials.close();
    return { limit: 1 };
  },
  stopTrial: ({ trials }) => ({ trial: trials.reports()[0].id }),
  createToken: () => ({ name: randomUUID() }),
  revokeToken: async ({ filled }) => ({
    name: (await createToken(filled.operator, { name: randomUUID() })).name,
  }),
  async runSchedule({ filled }) {
    const id = randomUUID();
    await filled.ledger.transact((tx) => storeSchedule(tx, schedule(id), Date.now() + 86_400_000));
    return { schedule: id };
  },
  addMemory: () => ({ text: text(), repository: 'acme/lib-2' }),
  approveMemory: async ({ filled }) => {
    const id = `M-${issue++}`;
    await filled.ledger.transact((tx) => storeMemory(tx, draftMemory(id, 'github:1004', text(), tx.now)));
    return { id };
  },
  forgetMemory: async ({ filled }) => ({ id: (await addNote(filled.operator, 'github:1003', text())).id }),
};

/** Other filters, beside `repository`. */
const filters: Record<string, Input[]> = {
  listTickets: [{ all: true }, { outcome: 'stopped' }, { stage: 'ended', before: 60 }, { limit: 10 }],
  showStats: [{ since: 'all' }],
  listDecisions: [{ wouldAccept: true }],
  listAudit: [
    { who: 'nobody' },
    { action: 'stop' },
    { way: 'panel' },
    { who: 'owner', action: 'stop' },
    { since: '1h' },
  ],
};

function probe(head, more: Input = {}, limitedTo?: string): Probe {
  const said = [...Object.entries(more).map((pair) => pair.join('=')), limitedTo && `token for ${limitedTo}`];
  return {
    name: [head.name, ...said].filter(Boolean).join(', '),
    async prepare(served) {
      const input = { ...(await inputs[head.name]?.(served)), ...more };
      const path = head.path.replace(placeholder, (_, field) =>
        encodeURIComponent(input[field] ?? served.names[field]),
      );
      const rest = Object.fromEntries(
        Object.entries(input).filter(([field]) => !pathFields(head).includes(field)),
      );
      return {
        ...{ method: head.method, token: served.tokens[limitedTo] },
        ...(hasBody(head)
          ? { path: apiRoot + path, body: rest }
          : { path: `${apiRoot}${path}?${new URLSearchParams(rest)}` }),
        headers: head.access === 'write' ? { 'idempotency-key': randomUUID() } : {},
      };
    },
  };
}

function readProbes(head): Probe[] {
  const isList = 'repository' in head.input.shape && head.name !== 'exportAudit';
  const queries = [{}, ...(filters[head.name] ?? [])];
  const limited = head.scope === 'repositories' && !/batch|request/i.test(head.name);
  const isPaged = isList && limited && 'before' in head.input.shape;
  return queries.flatMap((query) => [
    probe(head, query),
    ...(isList ? [probe(head, { ...query, repository: 'acme/docs' })] : []),
    ...(limited ? [probe(head, query, 'acme/docs')] : []),
    // A short page is as full in the small ledger, where these repositories have few tickets.
    ...(isPaged ? [probe(head, { ...query, limit: 5 }, 'acme/lib-*')] : []),
  ]);
}

export function measure(size: Size): Promise<Figure[]> {
  const routes = [...operations, ...downloads, streamEvents, getOpenApi];
  const [reads, writes] = ['read', 'write'].map((kind) => routes.filter(({ access }) => access === kind));
  // The writes come last, since they add to the small ledger.
  return withBothLedgers(size, async (both) => [
    await compareSizes(`calls of the ${reads.length} routes that read`, both, reads.flatMap(readProbes)),
    await compareSizes(
      'routes that write',
      both,
      writes.filter((head) => head !== stopTicket).map((head) => probe(head)),
    ),
    // It waits for the clock's next whole second, by design.
    await compareSizes('route that stops a ticket', both, [probe(stopTicket)], 2),
  ]);
}
