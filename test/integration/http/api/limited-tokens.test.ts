import assert from 'node:assert/strict';
import { downloads, operations } from '../../../../src/app/operations/index.ts';
import { hasBody, placeholder } from '../../../../src/http/api/contract.ts';
import { storeSchedule } from '../../../../src/ledger/schedules.ts';
import { serveApi } from './served-api.ts';

describe('a token that is limited to a repository', () => {
  let api, as, hidden;
  before(async () => {
    const { filled } = (api = await serveApi());
    await filled.repository('github:2', 'acme/classified');
    await filled.ticket(1);
    const { id, trigger } = await filled.ticket(1, 'Classified', { repository: 'github:2' });
    await filled.work(id, { state: 'blocked' });
    const work = { text: 'Classified work.', repository: 'acme/classified' };
    const repository = { forge: 'github', name: work.repository };
    const schedule = {
      id: 'weekly',
      cron: '0 9 * * MON',
      timezone: 'UTC',
      repository,
      instruction: work.text,
    };
    await filled.ledger.transact((tx) => storeSchedule(tx, schedule, Date.now()));
    hidden = {
      ...{
        ticket: id,
        trigger: trigger.id,
        schedule: 'weekly',
        id: (await api.post('/memories', work)).json.id,
      },
      request: (await api.post('/requests', work)).json.id,
      batch: (await api.post('/batches', { pattern: 'acme/*', text: 'For all.' })).json.batch,
    };
    as = await api.namedToken('docs', { repositories: ['acme/docs'] });
  });
  after(() => api.close());

  const routes = [...operations, ...downloads];
  const filledIn = ({ path }) =>
    path.replace(placeholder, (_, field) => encodeURIComponent(hidden[field] ?? 0));

  it('finds no word of another in any list', async () => {
    const lists = routes.filter(
      ({ scope, method, path }) => scope === 'repositories' && method === 'GET' && !path.includes('{'),
    );
    const queries = { listTickets: '?all=true', previewBatch: '?pattern=acme/*' };
    for (const { name, path } of lists) {
      const { status, text } = await api.get(path + (queries[name] ?? ''), as);
      assert.equal(status, 200, name);
      assert.doesNotMatch(text, /classified/i, name);
    }
    assert.match((await api.get('/tickets', as)).text, /T-1/);
  });

  it("can read and change none of another's records, nor what concerns the whole service", async () => {
    const before = (await api.get('/audit')).text;
    for (const route of routes.filter(({ scope, path }) => scope !== 'repositories' || path.includes('{'))) {
      const body = hasBody(route) && 'text' in route.input.shape ? { text: 'Go on.' } : undefined;
      const { status, text } = await api.send(route.method, filledIn(route), { as, body });
      assert.equal(status, route.scope === 'repositories' ? 404 : 403, `${route.name}: ${text}`);
      assert.doesNotMatch(text, /classified/i, route.name);
      if (route.method === 'GET' && route.scope === 'repositories')
        assert.equal((await api.get(filledIn(route))).status, 200, route.name);
    }
    for (const path of ['/requests', '/memories'])
      assert.equal(
        (await api.post(path, { text: 'Go on.', repository: 'acme/classified' }, { as })).status,
        404,
      );
    assert.equal((await api.get('/audit')).text, before);
  });

  it("follows its own request, and not another token's", async () => {
    const other = await api.namedToken('other', { repositories: ['acme/docs'] });
    const { id } = (await api.post('/requests', { text: 'Fix the typo.' }, { as })).json;
    const statusFor = async (token) => (await api.get(`/requests/${id}`, token)).status;
    assert.deepEqual([await statusFor(as), await statusFor(other)], [200, 404]);
  });
});
