import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import { serveApi } from './served-api.ts';

describe("the API's audit trail", () => {
  let api;
  before(async () => (api = await serveApi()));
  after(() => api.close());

  it("names the token, has a repeated request once, and shows a limited token only its repositories' entries", async () => {
    await api.filled.repository('github:2', 'acme/vault');
    const [all, docs] = [
      await api.namedToken('all'),
      await api.namedToken('docs', { repositories: ['acme/docs'] }),
    ];
    for (const repository of ['acme/docs', 'acme/vault', 'acme/docs']) {
      const headers = { 'idempotency-key': repository };
      await api.post('/requests', { text: `=Fix ${repository}`, repository }, { as: all, headers });
    }

    const { items } = (await api.get('/audit')).json;
    assert.deepEqual(
      items.map(({ who, way, action }) => `${who} ${way} ${action}`),
      ['token:all api ask', 'token:all api ask', 'user:ops cli token.create', 'user:ops cli token.create'],
    );
    assert.deepEqual(
      (await api.get('/audit', docs)).json.items.map(({ repository }) => repository),
      ['acme/docs'],
    );
    const rows = parse((await api.get('/audit.csv', docs)).text, { columns: true });
    assert.deepEqual(
      rows.map(({ detail }) => detail),
      ["'=Fix acme/docs"],
    );
    assert.equal((await api.get('/audit.csv?repository=acme/vault', docs)).status, 404);
    assert.equal((await api.get('/audit.csv?action=nothing')).status, 400);
  });
});
