import assert from 'node:assert/strict';
import { sql } from 'kysely';
import { writeFact } from '../../../../src/ledger/facts.ts';
import { expireFeed } from '../../../../src/ledger/feed.ts';
import { eventually } from '../../../support/eventually.ts';
import { assertFits, serveApi } from './served-api.ts';

describe("the API's event stream", () => {
  let api, filled;
  beforeEach(async () => ({ filled } = api = await serveApi({ streams: 2 })));
  afterEach(() => api.close());

  /** `events` grows, each with its `id`, until the stream has `ended`. */
  async function listen(query = '', { as = api.token, after = undefined } = {}) {
    const closing = new AbortController();
    const headers = { authorization: `Bearer ${as}`, ...(after && { 'last-event-id': after }) };
    const response = await fetch(`${api.origin}/api/v1/events${query}`, { headers, signal: closing.signal });
    assert.equal(response.status, 200);
    let text = '';
    const gather = new WritableStream({ write: (piece) => void (text += piece) });
    const ended = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(gather)
      .catch(() => undefined);
    const events = () =>
      Array.from(text.matchAll(/^id: (.+)\ndata: (.+)\n\n/gm), ([, id, data]) => {
        assertFits(['components', 'schemas', 'StreamEvent'], JSON.parse(data));
        return { id, ...JSON.parse(data) };
      });
    async function until(type, ticket = undefined) {
      const isIt = (event) => event.type === type && event.ticket === ticket;
      await eventually(() => events().some(isIt), { what: `an event ${type} of ${ticket}` });
      return events();
    }
    await until('open');
    return { events, until, ended, close: () => closing.abort() };
  }

  const ticketsIn = (events) => [...new Set(events.flatMap(({ ticket }) => ticket ?? []))];

  it('goes on after any of its events, across a restart, with none lost or repeated', async () => {
    const first = await listen();
    await filled.complete((await filled.ticket(1, 'One\n\ndata: {"type":"gap"}')).id);
    await filled.ticket(2);
    const all = await first.until('ticket', 'T-2');
    assert.equal(
      all.findLast(({ type, ticket }) => type === 'ticket' && ticket === 'T-1').outcome,
      'completed',
    );
    assert.ok(!all.some(({ type }) => type === 'gap'));

    await api.restart();
    await first.ended;
    await filled.ticket(3);
    const [, ...resumed] = await (await listen('', { after: all[2].id })).until('ticket', 'T-3');
    assert.deepEqual(resumed.slice(0, all.length - 3), all.slice(3));
    assert.deepEqual(ticketsIn(resumed), ['T-1', 'T-2', 'T-3']);
  });

  it('catches up on more events than it keeps in memory, in order', async () => {
    const [{ id: after }] = (await listen()).events();
    await filled.ticket(1);
    await sql`with recursive copies(n) as (select 1 union all select n + 1 from copies where n < 1500)
      insert into feed (at, type, repository, ticket, stage)
      select at, type, repository, ticket, stage from copies, (select * from feed where type = 'ticket' limit 1)`.execute(
      filled.db,
    );
    await filled.ticket(2);

    const [, ...events] = await (await listen('', { after })).until('ticket', 'T-2');
    const positions = events.map(({ id }) => Number(id.split('-')[1]));
    assert.ok(positions.length > 1500 && positions.every((position, index) => position === index + 1));
  });

  it('says when events were missed, to their age or to a restore', async () => {
    const [{ id }] = (await listen()).events();
    await filled.complete((await filled.ticket(1)).id);
    await expireFeed(filled.db, Infinity);
    await (await listen(`?after=${id}`)).until('gap');

    await writeFact(filled.db, 'since', '1');
    await api.restart();
    await (await listen(`?after=${id}`)).until('gap');
  });

  it("keeps to its filter and to a token's repositories, and ends when that is revoked", async () => {
    await filled.repository('github:2', 'acme/lib');
    const as = await api.namedToken('lib', { repositories: ['acme/lib'] });
    const streams = [await listen('', { as }), await listen('?repository=acme/lib')];
    await filled.ticket(1);
    await filled.ticket(1, 'Fix', { repository: 'github:2' });
    for (const stream of streams) assert.deepEqual(ticketsIn(await stream.until('ticket', 'T-2')), ['T-2']);

    await api.send('DELETE', '/tokens/lib');
    await filled.ticket(2, 'Fix', { repository: 'github:2' });
    await streams[0].ended;
    assert.deepEqual(ticketsIn(streams[0].events()), ['T-2']);
  });

  it('refuses an id that it never gave, and a stream too many until one is closed', async () => {
    assert.equal((await api.get('/events?after=yesterday')).status, 400);
    const [one] = [await listen(), await listen()];
    assert.equal((await api.get('/events')).status, 429);
    one.close();
    await eventually(() => listen().catch(() => undefined), { what: 'room for a stream' });
  });
});
