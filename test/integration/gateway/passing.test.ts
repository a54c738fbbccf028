import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { createServer, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { eventually } from '../../support/eventually.ts';
import { formats } from '../../support/model/index.ts';
import { assertRefused, everyFormat, failing, gatewayRig, KEY, samples, streaming } from './rig.ts';

/** The providers' list prices for the stand-in's tokens, in millionths of a dollar. */
const listPrices = {
  anthropic: 1000 * 3 + 100 * 15 + 400 * 0.3 + 200 * 3.75,
  chat: 1000 * 0.15 + 100 * 0.6 + 400 * 0.075,
  responses: 1000 * 1.25 + 100 * 10 + 400 * 0.125,
  google: 1000 * 1.25 + 100 * 10 + 400 * 0.125,
};

describe('the gateway, passing requests on', () => {
  const rig = gatewayRig();

  for (const format of everyFormat) {
    it(`meters ${format}, streamed and not, over one connection that has the key and not the token`, async () => {
      const { ask, grant, meter } = await rig.turn(format);
      const whole =
        format === 'google' ? [{}, { path: '/models/gemini-2.5-pro:generateContent' }] : [{ stream: false }];

      assert.match(await ask(), /^data: .*Done\./m);
      assert.match(await ask(...whole), /^\{.*Done\./);
      await grant.revoke();

      assert.equal(meter.records.length, 2);
      for (const { tokens, cost, estimated } of meter.records) {
        assert.deepEqual({ tokens, estimated }, { tokens: formats[format].tokens, estimated: false });
        assert.equal(cost?.toFixed(9), (listPrices[format] / 1e6).toFixed(9));
      }
      const { received } = rig.provider;
      assert.equal(received[0].url, `/v1${samples[format].path}`);
      assert.equal(received[0].port, received[1].port);
      assert.ok(!JSON.stringify(received).includes(grant.token));
    });

    it(`passes ${format} on as it comes, and bills a turn that is stopped half-way as the provider does`, async () => {
      const provider = new EventEmitter();
      rig.provider.play({ worker: [{ say: 'Half of it', halfway: () => once(provider, 'resume') }] });
      const { post, grant, meter } = await rig.turn(format);
      const reader = (await post()).body!.getReader();
      assert.match(Buffer.from((await reader.read()).value).toString(), /Half of it/);
      await eventually(() => meter.records.length === 1);
      const [underWay] = meter.records;
      assert.ok(underWay.estimated && underWay.cost! > 0, 'a crash would not make it free');

      await grant.revoke();
      await assert.rejects(reader.read());
      provider.emit('resume');

      await eventually(() => !meter.records[0].estimated);
      assert.deepEqual(
        meter.records.map(({ model, tokens }) => ({ model, tokens })),
        rig.provider.bills,
      );
    });
  }

  it('reads an answer on for a limited time, and then keeps the estimate', async () => {
    const closed = new Promise((resolve) =>
      rig.provider.mishaps.push((response) =>
        streaming(response).on('close', resolve).write(': thinking\n\n'),
      ),
    );
    const { post, gateway, grant, meter } = await rig.turn('chat', {}, { timings: { readOn: 1 } });
    await post();
    await grant.revoke();
    await closed;
    await gateway.close();

    assert.ok(meter.records[0].estimated && meter.records[0].tokens.input > 0);
    assert.deepEqual(meter.faults, []);
  });

  it("passes the agent's headers and bytes unchanged, but for what chooses the account", async () => {
    const { ask, headers } = await rig.turn('anthropic');
    const body = `{"n": 12345678901234567890, ${JSON.stringify(samples.anthropic.body).slice(1)}`;
    await ask({}, { body, headers: { ...headers, 'anthropic-beta': 'new', 'openai-project': 'other' } });

    const [sent] = rig.provider.received;
    assert.deepEqual(
      [sent.body, sent.headers['anthropic-beta'], sent.headers['openai-project']],
      [body, 'new', undefined],
    );
  });

  it("takes Google's token from the address, and passes no more of that on", async () => {
    const { ask, grant } = await rig.turn('google');
    const path = `/models/gemini-2.5-pro:streamGenerateContent?key=${grant.token}&fields=candidates`;

    assert.match(await ask({}, { path, headers: {} }), /Done/);
    assert.equal(rig.provider.received[0].url, `/v1${samples.google.path}`);
  });

  it('asks for usage though the agent turns that off', async () => {
    const { ask, grant, meter } = await rig.turn('chat');
    await ask({ stream_options: { include_usage: false }, messages: [{ role: 'user', content: 'é 完 😀' }] });
    await grant.revoke();

    assert.equal(rig.provider.requests[0].prompt, 'é 完 😀');
    assert.equal(meter.records[0].estimated, false);
  });

  it('serves a local model by any name, at an unknown price', async () => {
    const { ask, grant, meter } = await rig.turn('chat', { model: 'local/通义' });
    assert.match(await ask({ model: '通义' }), /Done/);
    await grant.revoke();

    assert.deepEqual([meter.records[0].model, 'cost' in meter.records[0]], ['通义', false]);
  });

  it('does not bill a count of tokens, or take the lack of one for a fault', async () => {
    const { post, grant, meter } = await rig.turn('anthropic');
    assert.equal((await post({ stream: undefined }, { path: '/messages/count_tokens' })).status, 404);
    rig.provider.mishaps.push((response) => response.end('{"input_tokens":9}'));
    assert.deepEqual(await (await post({ stream: undefined }, { path: '/messages/count_tokens' })).json(), {
      input_tokens: 9,
    });
    await grant.revoke();

    assert.deepEqual([meter.records, meter.faults], [[], []]);
  });

  it('serves an agent that picks its own model with the first one that it gives tools to', async () => {
    const { ask } = await rig.turn('anthropic', { use: 'claude', model: 'opus' });
    await ask({ model: 'claude-opus-4-6' });
    await ask({ model: 'claude-haiku-4-5' });
    await ask({ model: 'claude-fable-5', tools: [] });

    assert.deepEqual(
      rig.provider.bills.map(({ model }) => model),
      Array(3).fill('claude-opus-4-6'),
    );
  });

  it('takes the key out of errors, headers and streams', async () => {
    const { post, ask } = await rig.turn('chat');
    rig.provider.mishaps.push(
      failing(400, { message: `Too long for ${KEY}` }, { 'x-key': KEY }),
      (response) => streaming(response).end(`data: {"error":{"message":"Bad ${KEY}"}}\n\n`),
    );
    const answer = await post();

    assert.deepEqual([answer.status, answer.headers.get('x-key')], [400, null]);
    assert.match(await answer.text(), /Too long for \[redacted\]/);
    assert.match(await ask(), /Bad \[redacted\]/);
  });

  it("leaves a word in the model's answer that is also a local server's key", async () => {
    const { ask } = await rig.turn('chat', { env: { GROQ_API_KEY: 'placeholder' } });
    const stream = 'data: {"choices":[{"delta":{"content":" placeholder"}}]}\n\ndata: [DONE]\n\n';
    rig.provider.mishaps.push((response) => streaming(response).end(stream));

    assert.equal(await ask(), stream);
  });

  it('reads no faster than the agent does', async () => {
    const event = `data: ${JSON.stringify({ choices: [{ delta: { content: 'x'.repeat(65_536) } }] })}\n\n`;
    let sent = 0;
    rig.provider.mishaps.push(async (response) => {
      streaming(response);
      for (; sent < 1500; sent += 1) if (!response.write(event)) await once(response, 'drain');
      response.end('data: [DONE]\n\n');
    });
    const { grant, headers } = await rig.turn('chat');
    const asking = request(`${grant.baseUrl}/chat/completions`, { method: 'POST', headers });
    const [answer] = await once(asking.end(JSON.stringify(samples.chat.body)), 'response');
    let read = 0;
    let ahead = 0;
    for await (const chunk of answer) {
      read += chunk.length;
      ahead = Math.max(ahead, sent * event.length - read);
      // A whole request goes through the same gateway meanwhile, so the provider has the time to run ahead.
      if (read < 4e6) await fetch(grant.baseUrl).then((refusal) => refusal.text());
      else break;
    }

    assert.ok(ahead < 40e6, `${ahead} bytes were held`);
  });

  it("goes through the operator's proxy, but not to a local model", async () => {
    const tunnels: string[] = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url!);
      const onward = connect(Number(new URL(rig.provider.url).port), '127.0.0.1');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('error', () => onward.destroy())
        .pipe(onward)
        .pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const env = { HTTP_PROXY: `127.0.0.1:${(proxy.address() as AddressInfo).port}` };
    try {
      assert.match(
        await (await rig.turn('chat', { baseUrl: 'http://model.invalid/v1' }, { env })).ask(),
        /Done/,
      );
      assert.match(await (await rig.turn('chat', {}, { env })).ask(), /Done/);
      assert.deepEqual(tunnels, ['model.invalid:80']);
    } finally {
      proxy.close();
    }
  });

  it('refuses once a cap is reached, having counted the request before', async () => {
    const { ask, post, meter } = await rig.turn('chat');
    meter.admit = async () => (meter.records.some(({ estimated }) => !estimated) ? 'ticketCost' : undefined);
    await ask();

    await assertRefused(post(), /cost cap/);
    assert.equal(rig.provider.received.length, 1);
  });

  it('keeps a record that a full disk refuses, and calls no model before it is stored', async () => {
    const { ask, meter } = await rig.turn('chat');
    const { record } = meter;
    let refusals = 0;
    meter.record = async () => {
      refusals += 1;
      throw Object.assign(new Error('database or disk is full'), { code: 'SQLITE_FULL' });
    };
    await ask();

    const next = ask();
    await eventually(() => refusals > 3);
    assert.equal(rig.provider.received.length, 1);
    meter.record = record;
    await next;

    await eventually(() => meter.records.filter(({ estimated }) => !estimated).length === 2);
    assert.match(rig.warnings.pop()!, /cannot be recorded yet: database or disk is full/);
  });

  it('calls no model while the caps cannot be read', async () => {
    const { post, meter } = await rig.turn('chat');
    meter.admit = () => Promise.reject(new Error('No line to control'));

    await assertRefused(post(), /cannot be recorded/);
    assert.match(rig.warnings.pop()!, /No line to control/);
    assert.deepEqual(rig.provider.received, []);
  });
});
