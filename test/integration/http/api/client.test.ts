import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { operations } from '../../../../src/app/operations/index.ts';
import { createRequest } from '../../../../src/app/operations/requests.ts';
import { listTickets } from '../../../../src/app/operations/status.ts';
import { connectLocally } from '../../../../src/cli/local-connection.ts';
import { connectTo, remoteAddress } from '../../../../src/cli/remote-connection.ts';
import { pathFields } from '../../../../src/http/api/contract.ts';
import { settingsText } from '../../../unit/app/filled-ledger.ts';
import { serveApi } from './served-api.ts';

describe('the command line on another machine', () => {
  let api;
  before(async () => (api = await serveApi()));
  after(() => api.close());

  it('reads what it reads on the same one, and is refused in the same words', async () => {
    const { filled } = api;
    const { id, trigger } = await filled.ticket(1);
    await filled.deliver(id, 2);
    filled.log(id, ['said', 'Done.']);
    const request = (await api.post('/requests', { text: 'Fix it.' })).json.id;
    const batch = (await api.post('/batches', { pattern: 'acme/*', text: 'Fix it.' })).json.batch;
    const known = { ticket: 'acme/docs#1', trigger: trigger.url, request, batch };
    const needs = {
      previewBatch: { pattern: 'acme/*' },
      tryPolicy: { settings: settingsText('{ allow: [writer] }') },
    };
    const both = [
      await connectLocally({ config: filled.file }),
      connectTo({ url: api.origin, token: api.token }),
    ];

    for (const operation of operations.filter(
      ({ access, needsService }) => access === 'read' && !needsService,
    )) {
      for (const names of [known, {}]) {
        const named = pathFields(operation).map((field) => [field, names[field] ?? '..']);
        const input = { ...Object.fromEntries(named), ...needs[operation.name] };
        const [here, there] = await Promise.all(
          both.map(({ call }) =>
            call(operation, input).then(JSON.stringify, ({ kind, message }) => `${kind}: ${message}`),
          ),
        );
        assert.equal(there, here, operation.name);
      }
    }
    await both[0].close();
  });

  it('makes a write once though its answer is lost, and then refused by a proxy', async () => {
    const statuses = [];
    const proxy = createServer((incoming, outgoing) => {
      const { method, headers } = incoming;
      const passed = request(api.origin + incoming.url, { method, headers }, (answer) => {
        if (statuses.push(answer.statusCode) === 1) answer.resume().on('end', () => outgoing.destroy());
        else answer.pipe(outgoing.writeHead(statuses.length === 2 ? 504 : answer.statusCode));
      });
      incoming.pipe(passed);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    try {
      const { call } = connectTo({ url: `http://127.0.0.1:${proxy.address().port}`, token: api.token });
      const { url } = await call(createRequest, { text: 'Only once.' });
      const { items } = (await api.get('/triggers')).json;
      const made = items.filter(({ headline }) => headline.includes('Only once.')).map((each) => each.url);
      assert.deepEqual([statuses, made], [[202, 202, 202], [url]]);
    } finally {
      proxy.close().closeAllConnections();
    }
  });

  it('says what is wrong with its token or its address', async () => {
    const token = await api.namedToken('viewer', { readOnly: true });
    const call = (url, as, ...args) => connectTo(remoteAddress(url, { STEWARD_TOKEN: as })).call(...args);
    await call(`${api.origin}/api/v1/`, ` ${token}\n`, listTickets, {});
    await assert.rejects(call(api.origin, token, createRequest, { text: 'Fix it.' }), /may only read/);
    await assert.rejects(call(api.origin, 'wrong', listTickets, {}), /does not know that token/);
    await assert.rejects(
      call(`${api.origin}/tickets`, token, listTickets, {}),
      /did not answer as Steward's API/,
    );
    assert.throws(() => remoteAddress(api.origin, {}), /STEWARD_TOKEN is not set/);
    assert.throws(
      () => remoteAddress('http://steward.invalid', { STEWARD_TOKEN: token }),
      /Nothing was sent/,
    );
  });
});
