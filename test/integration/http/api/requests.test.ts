import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { sql } from 'kysely';
import { queryChain, queryStatus } from '../../../../src/app/queries/index.ts';
import { largestBody } from '../../../../src/http/api/contract.ts';
import { expireKeys } from '../../../../src/ledger/idempotency.ts';
import { eventually } from '../../../support/eventually.ts';
import { site } from '../../../unit/app/filled-ledger.ts';
import { serveApi } from './served-api.ts';

const plain = (value) => JSON.parse(JSON.stringify(value));
const refusalOf = ({ status, json }) => `${status} ${json.error.code}`;

describe('the API', () => {
  let api, filled;
  beforeEach(async () => ({ filled } = api = await serveApi({ write: { burst: 40, perSecond: 0.01 } })));
  afterEach(() => api.close());

  const asked = async () =>
    (
      await filled.db.selectFrom('triggers').select('body').where('thread', 'like', 'operator:%').execute()
    ).map(({ body }) => body.text);
  const keyed = (key, more = {}) => ({ headers: { 'idempotency-key': key }, ...more });

  it('gives the JSON of status and show, by any name of a ticket', async () => {
    await filled.deliver((await filled.ticket(1)).id, 2);
    const status = { running: false, batches: [], ...(await queryStatus(filled.db, filled.settings)) };
    assert.deepEqual((await api.get('/tickets')).json, plain(status));
    for (const name of ['T-1', 't-1', `${site}/pull/2`, 'acme/docs#1']) {
      const { json } = await api.get(`/tickets/${encodeURIComponent(name)}`);
      assert.deepEqual(json, plain(await queryChain(filled.db, 'T-1')));
    }
  });

  it('pages and filters tickets', async () => {
    for (const issue of [1, 2]) await filled.complete((await filled.ticket(issue)).id);
    for (const issue of [3, 4, 5]) await filled.ticket(issue);
    await filled.play('T-3', { kind: 'slotGranted' });
    const listed = async (query) => {
      const { tickets, next } = (await api.get(`/tickets?${query}`)).json;
      return `${tickets.map(({ id }) => id).join(' ')}, ${next}`;
    };
    assert.equal(await listed('limit=2'), 'T-5 T-4, 4');
    assert.equal(await listed('limit=2&before=4'), 'T-3, null');
    assert.equal(await listed('stage=queued'), 'T-5, null');
    assert.equal(await listed('outcome=completed&limit=1'), 'T-2, 2');
    assert.equal(await listed('all=true&limit=1'), 'T-3 T-4 T-5 T-2, 2');
    assert.equal(await listed('all=true&before=2'), 'T-1, null');
  });

  it('refuses bad input with its status and its cause, and records nothing', async () => {
    await filled.ticket(1);
    const huge = JSON.stringify({ text: 'x'.repeat(largestBody) });
    const mistakes = [
      [() => api.get('/tickets?limit=0'), '400 invalid', /"limit"/],
      [() => api.get('/tickets?limit=1001'), '400 invalid', /1000/],
      [() => api.get('/tickets?limit=many'), '400 invalid', /"limit".*number/],
      [() => api.get('/tickets?limit=1&limit=2'), '400 invalid', /twice/],
      [() => api.get('/tickets?stage=sleeping'), '400 invalid', /"question"/],
      [() => api.get('/tickets?repo=x'), '400 invalid', /no field "repo".*repository/],
      [() => api.get('/tickets?repository=acme/none'), '404 not_found', /acme\/docs/],
      [() => api.get('/tickets/T-9'), '404 not_found', /no ticket T-9/],
      [() => api.get('/tickets/%E0%A4%A'), '404 not_found', /no ticket/],
      [() => api.get('/ticket'), '404 not_found', /openapi\.json/],
      [() => api.get('/tickets/T-1/stop'), '405 method_not_allowed', /takes POST/],
      [() => api.post('/tickets/T-1/approve'), '409 conflict', /T-1/],
      [() => api.post('/tickets/T-1/reply', { ticket: 'T-2', text: 'a' }), '400 invalid', /path/],
      [() => api.post('/requests?text=a'), '400 invalid', /body/],
      [() => api.post('/requests', {}), '400 invalid', /"text" is missing/],
      [() => api.post('/requests', { text: 7 }), '400 invalid', /"text".*string/],
      [() => api.post('/requests', { text: ' \n' }), '400 invalid', /empty/],
      [() => api.post('/requests', { text: 'x'.repeat(65_537) }), '400 invalid', /65536/],
      [() => api.post('/requests', '{"text": '), '400 invalid', /not JSON/],
      [() => api.post('/requests', '['.repeat(200_000) + ']'.repeat(200_000)), '400 invalid', /JSON/],
      [() => api.post('/requests', 'null'), '400 invalid', /object/],
      [() => api.post('/requests', Buffer.from('{"text": "café"}', 'latin1')), '400 invalid', /UTF-8/],
      [() => api.post('/requests', { text: 'a' }, keyed('k'.repeat(256))), '400 invalid', /255/],
      [() => api.post('/requests', huge), '413 too_large', /1048576 bytes/],
      [() => api.post('/requests', new Blob([huge]).stream()), '413 too_large', /1048576 bytes/],
    ];
    for (const [send, expected, words] of mistakes) {
      const answer = await send();
      assert.equal(refusalOf(answer), expected, send.toString());
      assert.match(answer.json.error.message, words);
    }
    assert.deepEqual(await asked(), []);
  });

  it('takes a body as tools really send it, and hides secrets in it', async () => {
    const body = '\uFEFF{"text": "One\\r\\ntwo \\ud83d hunter2"}\r\n';
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const { status, json } = await api.post('/requests', body, { headers });
    assert.deepEqual([status, await asked()], [202, ['One\ntwo \uFFFD [redacted]']]);
    assert.equal((await api.get(`/requests/${json.id}`)).json.heldUp.cause, 'stopped');
  });

  it('refuses a missing, wrong, revoked or too narrow token', async () => {
    await filled.ticket(1);
    const [reader, limited, whole] = [
      await api.namedToken('reader', { readOnly: true }),
      await api.namedToken('limited', { repositories: ['docs'] }),
      (await api.post('/tokens', { name: 'Whole' })).json.token,
    ];
    for (const as of [null, 'wrong', `${whole}0`]) {
      const answer = await api.post('/requests', { text: 'a' }, { as });
      assert.deepEqual(
        [refusalOf(answer), answer.headers.get('www-authenticate')],
        ['401 unauthorized', 'Bearer'],
      );
    }
    assert.equal(refusalOf(await api.get(`/tickets?token=${api.token}`, null)), '401 unauthorized');
    assert.equal((await api.get('/tickets/T-1', reader)).status, 200);
    assert.equal(refusalOf(await api.post('/requests', { text: 'a' }, { as: reader })), '403 forbidden');
    assert.equal(refusalOf(await api.post('/pause', {}, { as: limited })), '403 forbidden');
    assert.equal(refusalOf(await api.post('/tokens', { name: 'more' }, { as: whole })), '403 forbidden');
    assert.equal((await fetch(api.origin, { headers: { authorization: `Bearer ${whole}` } })).status, 401);
    assert.equal(refusalOf(await api.post('/tokens', { name: 'whole' })), '409 conflict');

    assert.equal((await api.post('/pause', {}, { as: whole })).status, 200);
    await api.send('DELETE', '/tokens/whole');
    assert.match((await api.get('/tickets', whole)).json.error.message, /whole was revoked/);
    assert.deepEqual(await asked(), []);
    const acts = await filled.db
      .selectFrom('audit')
      .selectAll()
      .where('way', '=', 'api')
      .orderBy('seq')
      .execute();
    assert.deepEqual(
      acts.map(({ who, action }) => `${who} ${action}`),
      ['operator token.create', 'token:whole pause', 'operator token.revoke'],
    );
  });

  it('stores no token, even of a creation with a key', async () => {
    const { token } = (await api.post('/tokens', { name: 'alerts' }, keyed('k'))).json;
    await api.get('/tickets', token);
    const { rows: tables } = await sql`select name from sqlite_master where type = 'table'`.execute(
      filled.db,
    );
    for (const { name } of tables) {
      const { rows } = await sql`select * from ${sql.table(name)}`.execute(filled.db);
      assert.ok(!JSON.stringify(rows).includes(token.slice(4)), name);
    }
    const listed = await api.get('/tokens');
    assert.ok(listed.json.items[0].usedAt && !listed.text.includes(token.slice(4)));
  });

  it('does nothing for a token that is revoked while its body comes in', async () => {
    const authorization = `Bearer ${await api.namedToken('slow')}`;
    const sending = request(`${api.origin}/api/v1/requests`, { method: 'POST', headers: { authorization } });
    sending.write('{"text":');
    await eventually(async () => (await api.get('/tokens')).json.items[0].usedAt);
    await api.send('DELETE', '/tokens/slow');
    const [answer] = await once(sending.end('"late"}'), 'response');
    assert.deepEqual([answer.resume().statusCode, await asked()], [401, []]);
  });

  it("takes a bearer token from anywhere, and the cookie only from the panel's own pages", async () => {
    const signedIn = await fetch(`${api.origin}/?token=${api.token}`, { redirect: 'manual' });
    const cookie = signedIn.headers.get('set-cookie').split(';')[0];
    async function statusOf(method, path, headers) {
      const [answer] = await once(request(api.origin + path, { method, headers }).end(), 'response');
      return answer.resume().statusCode;
    }
    const named = { host: 'steward.example.com', origin: 'http://steward.example.com' };
    const authorization = `Bearer ${api.token}`;
    for (const [method, path] of [
      ['GET', '/api/v1/tickets'],
      ['POST', '/api/v1/resume'],
    ]) {
      assert.equal(await statusOf(method, path, { authorization }), 200);
      assert.equal(await statusOf(method, path, { authorization, ...named }), 200);
      assert.equal(await statusOf(method, path, { cookie, origin: api.origin }), 200);
      assert.equal(await statusOf(method, path, { cookie }), 403);
      assert.equal(await statusOf(method, path, { cookie, origin: 'http://127.0.0.1:1' }), 403);
      assert.equal(await statusOf(method, path, { cookie, ...named }), 403);
      assert.equal(await statusOf(method, path, { cookie, authorization: 'Bearer wrong' }), 401);
    }
    assert.equal(await statusOf('POST', '/resume', { authorization }), 200);
    assert.equal(await statusOf('POST', '/resume', { cookie, authorization: 'Bearer wrong' }), 403);
    assert.equal(await statusOf('GET', '/', { authorization, ...named }), 421);
  });

  it("answers a flood with 429, and leaves other tokens' writes and its own reads alone", async () => {
    const as = await api.namedToken('noisy');
    const answers = await Promise.all(
      Array.from({ length: 45 }, (_, index) => api.post('/requests', { text: `Alert ${index}` }, { as })),
    );
    const refused = answers.filter(({ status }) => status !== 202);
    assert.deepEqual(refused.map(refusalOf), Array(5).fill('429 too_many_requests'));
    assert.ok(refused.every(({ headers }) => /^[1-9]\d*$/.test(headers.get('retry-after'))));
    assert.equal((await asked()).length, 40);
    assert.equal((await api.get('/tickets', as)).status, 200);
    assert.equal((await api.post('/requests', { text: 'Mine' })).status, 202);
  });

  describe('with an Idempotency-Key', () => {
    const body = { text: 'Fix it', repository: 'acme/docs' };

    it('does the work once, and gives each repeat the first answer', async () => {
      const together = await Promise.all(
        Array.from({ length: 8 }, () => api.post('/requests', body, keyed('k'))),
      );
      await api.post('/pause');
      await api.restart();
      const later = await api.post('/requests', { repository: 'acme/docs', text: 'Fix it' }, keyed('"k"'));

      const answers = [...together, later];
      assert.equal(new Set(answers.map(({ status, text }) => status + text)).size, 1);
      assert.equal(answers.filter(({ headers }) => !headers.has('idempotent-replayed')).length, 1);
      assert.deepEqual(await asked(), ['Fix it']);
    });

    it('refuses it for another body or route, but not from another token, after a refusal, or once it has expired', async () => {
      assert.equal(refusalOf(await api.post('/requests', { text: ' ' }, keyed('k'))), '400 invalid');
      await api.post('/requests', body, keyed('k'));
      assert.equal(refusalOf(await api.post('/requests', { text: 'Other' }, keyed('k'))), '422 key_reused');
      assert.equal(refusalOf(await api.post('/pause', {}, keyed('k'))), '422 key_reused');
      await api.post('/requests', { text: 'Theirs' }, keyed('k', { as: await api.namedToken('other') }));
      await expireKeys(filled.db, Date.now() + 1);
      await api.post('/requests', { text: 'Next week' }, keyed('k'));
      assert.deepEqual((await asked()).sort(), ['Fix it', 'Next week', 'Theirs']);
    });

    // A failed write of the key leaves the ledger as a crash at that moment would.
    for (const [when, step, made] of [
      ['in its transaction', 0, 0],
      ['after its transaction', -1, 1],
    ]) {
      it(`finishes a write that was cut off ${when}`, async () => {
        await filled.ticket(1);
        const writes = [
          ['/requests', body, keyed('ask')],
          ['/tickets/T-1/reply', { text: 'And this' }, keyed('reply')],
          ['/prompts/revisions/0/restore', {}, keyed('nothing to do')],
        ];
        await sql
          .raw(
            `create trigger crash before insert on idempotency_keys when new.step = ${step} begin select raise(abort, 'crash'); end`,
          )
          .execute(filled.db);
        for (const write of writes) assert.equal(refusalOf(await api.post(...write)), '500 internal');
        assert.deepEqual([api.logged.splice(0).length, (await asked()).length], [3, 2 * made]);
        await sql`drop trigger crash`.execute(filled.db);
        await api.restart();

        for (const write of writes) assert.ok((await api.post(...write)).status < 300);
        assert.deepEqual((await asked()).sort(), ['And this', 'Fix it']);
      });
    }
  });
});
