import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { eventually } from '../../support/eventually.ts';
import { formats, type Mishap } from '../../support/model/index.ts';
import { assertRefused, everyFormat, failing, gatewayRig, KEY, samples, streaming } from './rig.ts';

const overloaded = failing(503, { message: 'Overloaded' });
const text = 'Some words. '.repeat(100);

describe('the gateway, when the provider fails', () => {
  const rig = gatewayRig();

  it('heals a blip, and bills only the answer', async () => {
    const { ask, grant, meter } = await rig.turn('chat');
    for (const blip of [
      overloaded,
      failing(429, {}, { 'retry-after': '0.01' }),
      (response) => response.destroy(),
    ]) {
      rig.provider.mishaps.push(blip, blip);
      assert.match(await ask(), /Done/);
    }
    await grant.revoke();

    assert.deepEqual([meter.faults, meter.records.length, grant.lastFault()], [[], 3, undefined]);
  });

  it('takes requests that fail side by side for one blip', async () => {
    const { ask, meter } = await rig.turn('chat');
    const waiting: Parameters<Mishap>[0][] = [];
    const together: Mishap = (response) => waiting.push(response) === 4 && waiting.forEach(overloaded);
    rig.provider.mishaps.push(...Array(4).fill(together));

    for (const answer of await Promise.all([ask(), ask(), ask(), ask()])) assert.match(answer, /Done/);
    assert.deepEqual(meter.faults, []);
  });

  it('tells of an outage at the third failure, once, and asks no more', async () => {
    const { post, meter } = await rig.turn('chat');
    rig.provider.mishaps.push(overloaded, overloaded, overloaded);
    await assertRefused(post(), /provider has failed/);
    await assertRefused(post(), /provider has failed/);

    const reason = `${new URL(rig.provider.url).host} answered 503: Overloaded`;
    assert.deepEqual(meter.faults, [{ kind: 'passing', status: 503, reason }]);
    assert.deepEqual([rig.provider.received.length, meter.records], [3, []]);
  });

  it('does not wait out a long limit', async () => {
    const { post, meter } = await rig.turn('chat');
    rig.provider.mishaps.push(failing(429, {}, { 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' }));
    await assertRefused(post(), /provider has failed/);

    assert.equal(meter.faults[0].kind === 'passing' && meter.faults[0].resetAt, Date.UTC(2100, 0));
    assert.equal(rig.provider.received.length, 1);
  });

  it('takes a refused connection for an outage', async () => {
    const { post, meter } = await rig.turn('chat');
    await rig.provider.close();
    await assertRefused(post(), /provider has failed/);

    assert.equal(meter.faults[0].kind, 'passing');
    assert.match(meter.faults[0].reason, /could not be reached: .*ECONNREFUSED/);
  });

  it('bills nothing for a request that is still connecting', async () => {
    const silent = createServer().listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const { ask, grant, meter } = await rig.turn('chat', {
      baseUrl: `https://127.0.0.1:${silent.address().port}`,
    });
    const asking = ask();
    const [socket] = await once(silent, 'connection');
    await grant.revoke();
    socket.destroy();
    silent.close();

    assert.deepEqual([await asking, meter.records], ['cut', []]);
  });

  it("names a rejected key in the provider's words, without the key", async () => {
    const { post, meter } = await rig.turn('chat', { env: { GROQ_API_KEY: `old-${KEY}` } });
    await assertRefused(post(), /provider has failed/);

    assert.equal(meter.faults[0].kind, 'lasting');
    assert.match(meter.faults[0].reason, /401: Incorrect API key provided: \[redacted\]$/);
  });

  it('takes a provider that the agent keeps waiting for in vain for an outage', async () => {
    const { ask, meter } = await rig.turn('chat', {}, { timings: { retries: [], readOn: 1 } });
    const impatience = new AbortController();
    rig.provider.mishaps.push(() => impatience.abort());
    await ask({}, { signal: impatience.signal });

    await eventually(() => meter.faults.length === 1 && meter.records.length === 1);
    assert.match(meter.faults[0].reason, /gave no answer/);
  });

  it('follows no redirect', async () => {
    const { post, meter } = await rig.turn('chat');
    rig.provider.mishaps.push(failing(307, {}, { location: `${rig.provider.url}/chat/completions` }));
    await assertRefused(post(), /provider has failed/);

    assert.match(meter.faults[0].reason, /redirect/);
    assert.equal(rig.provider.received.length, 1);
  });

  it('leaves a full context to the agent, in a status or in a stream', async () => {
    const { ask, grant, meter } = await rig.turn('responses');
    const error = { code: 'context_length_exceeded', message: 'Too long' };
    const failed = { type: 'response.failed', response: { error } };
    rig.provider.mishaps.push(failing(400, error), (response) =>
      streaming(response).end(`data: ${JSON.stringify(failed)}\n\n`),
    );

    assert.deepEqual(JSON.parse(await ask()), { error });
    assert.match(await ask(), /context_length_exceeded/);
    await grant.revoke();
    assert.deepEqual([meter.faults, grant.lastFault()], [[], undefined]);
    assert.ok(meter.records.every(({ cost }) => cost === 0));
  });

  it('judges an error within a stream', async () => {
    const { ask, grant, meter } = await rig.turn('anthropic');
    const erring = (type: string): Mishap => {
      const event = JSON.stringify({ type: 'error', error: { type, message: 'No' } });
      return (response) => streaming(response).end(`event: error\ndata: ${event}\n\n`);
    };
    rig.provider.mishaps.push(erring('overloaded_error'), erring('billing_error'));

    assert.equal(await ask(), 'cut');
    assert.deepEqual([grant.lastFault()?.kind, meter.faults], ['passing', []]);
    await ask();
    assert.equal(meter.faults[0].kind, 'lasting');
  });

  for (const format of everyFormat) {
    it(`estimates a cut ${format} stream, and takes three for an outage`, async () => {
      const { ask, grant, meter } = await rig.turn(format);
      const start = formats[format].stream({ text }, samples[format].body).start.join('');
      const cut: Mishap = (response) => streaming(response).write(start, () => response.socket?.end());
      rig.provider.mishaps.push(cut, (response) => streaming(response).end(start), cut);

      assert.deepEqual([await ask(), await ask(), meter.faults], ['cut', 'cut', []]);
      await ask();
      await grant.revoke();

      assert.equal(meter.faults[0].kind, 'passing');
      assert.equal(meter.records.length, 3);
      for (const { estimated, tokens, cost } of meter.records) {
        assert.ok(estimated && tokens.input > 0 && cost! > 0);
        assert.equal(tokens.output, text.length / 3);
      }
    });
  }

  it('passes on a stream that is malformed or states no usage, with an estimate', async () => {
    const { ask, grant, meter } = await rig.turn('chat');
    const { start, end } = formats.chat.stream({ text }, {});
    const streams = [
      [...start, ...end],
      [`data: {"choices": ${text}\n\n`, 'data: [null]\n\n', 'data: {"choices":[null],"usage":7}\n\n', ...end],
      [...start, 'data: {"usage":{"prompt_tokens":0,"completion_tokens":-5}}\n\n', ...end],
    ].map((events) => events.join(''));
    for (const stream of streams) {
      // Nor does every server say that its answer is a stream.
      rig.provider.mishaps.push((response) =>
        response.setHeader('content-type', 'application/json').end(stream),
      );
      assert.equal(await ask(), stream);
    }
    await grant.revoke();

    assert.deepEqual(
      meter.records.map(
        ({ estimated, tokens }) => estimated && tokens.input > 0 && tokens.output >= text.length / 3,
      ),
      [true, true, true],
    );
  });

  it('takes an empty answer for a failure, and a provider that cannot stream for lasting', async () => {
    const { ask, grant, meter } = await rig.turn('chat');
    for (const empty of ['data: [DONE]\n\n', '{"detail":"Busy"}']) {
      rig.provider.mishaps.push((response) => response.end(empty));
      await ask();
      assert.equal(grant.lastFault()?.kind, 'passing');
      await ask();
    }
    const whole = JSON.stringify(formats.chat.whole({ text }, {}));
    rig.provider.mishaps.push((response) => response.write('\n', () => response.end(whole)));
    await ask();
    await grant.revoke();

    assert.match(JSON.stringify(meter.faults), /lasting.*Turn streaming on/);
    assert.deepEqual(meter.records.at(-1).tokens, formats.chat.tokens);
  });

  for (const start of ['data: ', '{"id":"']) {
    it(`ends an endless line that begins with ${start}, and goes on`, async () => {
      const { ask, grant, meter } = await rig.turn('chat');
      rig.provider.mishaps.push(async (response) => {
        response.write(start);
        for (;;) if (!response.write('x'.repeat(65_536))) await once(response, 'drain');
      });

      assert.equal(await ask(), 'cut');
      assert.match(grant.lastFault()!.reason, /has no end/);
      assert.match(await ask(), /Done/);
      assert.ok(meter.records[0].estimated && meter.records[0].tokens.output > 0);
    });
  }
});
