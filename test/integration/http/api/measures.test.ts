import assert from 'node:assert/strict';
import { trialsThatAccept } from '../../../support/trials.ts';
import { serveApi } from './served-api.ts';

describe("the API's stats and trials", () => {
  const service = {};
  let api, limited;
  before(async () => {
    api = await serveApi({}, service);
    service.trials = trialsThatAccept(api.filled.operator);
    await api.filled.repository('github:2', 'acme/api');
    await api.filled.deliver((await api.filled.ticket(1)).id, 20);
    await api.filled.ticket(2, 'Other', { repository: 'github:2' });
    limited = await api.namedToken('api-team', { repositories: ['acme/api'] });
  });
  after(() => service.trials.close().then(() => api.close()));

  it('gives a limited token the figures of its own repositories alone', async () => {
    const figures = ({ json }) => [
      json.requests,
      json.pullRequests,
      json.byRepository.length,
      json.byModel.length,
    ];

    assert.deepEqual(figures(await api.get('/stats?since=all', limited)), [1, 0, 1, 1]);
    assert.deepEqual(figures(await api.get('/stats')), [2, 1, 2, 2]);
    assert.equal((await api.get('/stats?repository=acme/docs', limited)).json.requests, undefined);
    assert.equal((await api.get('/stats?since=lately')).status, 400);
  });

  it('does not tell a limited token that another forge has a repository of the same name', async () => {
    await api.filled.repository('gitea:3', 'acme/api');
    const token = await api.namedToken('on-github', { repositories: ['github:acme/api'] });
    const names = ({ json }) => json.byRepository.map(({ repository }) => repository);

    assert.deepEqual(names(await api.get('/stats', token)), ['acme/api']);
    assert.deepEqual(names(await api.get('/stats')), ['acme/docs', 'github:acme/api']);
  });

  it('starts a trial once for a key, and never for a limited token', async () => {
    const start = (options) => api.post('/trials', { only: 'talk/thanks' }, options);
    const headers = { 'idempotency-key': 'once' };

    assert.equal((await start({ as: limited })).status, 403);
    const { status, json } = await start({ headers });
    await service.trials.ended(json.id);

    assert.deepEqual([status, (await start({ headers })).json.id], [202, json.id]);
    assert.equal((await api.get('/trials')).json.items.length, 1);
    assert.deepEqual((await api.get(`/trials/${json.id}`)).json.changes[0].wrongFields, ['decision']);
    assert.equal((await api.post(`/trials/${json.id}/stop`, {})).json.state, 'finished');
    assert.equal((await api.get('/trials/none')).status, 404);
  });
});
