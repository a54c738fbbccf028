import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { feishuSection } from '../../../../src/config/chat-sections.ts';
import { openChats } from '../../../../src/service/sources.ts';
import { eventually } from '../../../support/eventually.ts';
import { discovery } from '../../../support/feishu/index.ts';
import { HOUR, Listener, sourceOn, useStage } from './stage.ts';

describe('the connection to Feishu', () => {
  let feishu, listener, team, alice;
  useStage((stage) => ({ feishu, listener, team, alice } = stage));

  const expectTrouble = (pattern, of = listener) =>
    eventually(() => pattern.test(of.trouble ?? ''), { what: `${pattern}` });

  it('names a dropped connection, mends it, and reads what it missed', async () => {
    const outage = feishu.faults.down(discovery);
    feishu.faults.dropConnection();
    await expectTrouble(/long connection to Feishu is down/);
    await alice.write(team, '@steward fix it');

    outage.clear();
    await listener.expectRing();
    assert.equal(listener.trouble, undefined);
    assert.equal((await listener.one()).text, '@steward fix it');
  });

  it('starts again where the SDK gives up', async () => {
    const refusal = feishu.faults.fail(discovery, 1000040350, 'too many connections', 200);
    feishu.faults.dropConnection();
    await expectTrouble(/refused the long connection.*too many connections/);
    refusal.clear();
    await listener.expectRing();
    assert.deepEqual([listener.trouble, feishu.connections], [undefined, 1]);
  });

  it('has an event delivered again whose hint could not be stored', async () => {
    const { store } = listener;
    listener.store = () => Promise.reject(new Error('The disk is full.'));
    await alice.writeDirectly('my first message');
    listener.store = store;
    await feishu.deliverAgain();
    assert.equal((await listener.one()).text, 'my first message');

    await feishu.deliverAgain();
    assert.deepEqual(listener.hints, []);
  });

  it('has an event delivered again when the service dies before its hint is stored', async () => {
    const { store } = listener;
    let storing = false;
    listener.store = () => new Promise(() => (storing = true));
    const written = alice.writeDirectly('my first message');
    await eventually(() => storing);
    await listener.hangUp();
    await written;

    listener.store = store;
    assert.deepEqual(await listener.connect(), []);
    await feishu.deliverAgain();
    assert.equal((await listener.one()).text, 'my first message');
  });

  it('connects again when it could not store that events may have been missed', async () => {
    const { store } = listener;
    listener.store = () => ((listener.store = store), Promise.reject(new Error('The disk is full.')));
    feishu.faults.dropConnection();
    await listener.expectRing();
    assert.deepEqual([listener.trouble, listener.hints], [undefined, ['{"kind":"connected"}']]);
  });

  it("names the month's quota when it is used up, and waits for an hour", async () => {
    feishu.faults.spendQuota();
    const fault = { kind: 'rateLimited', wait: HOUR };
    await assert.rejects(listener.peek(), { fault, message: /monthly quota.*administrator/ });
  });

  it('waits ever longer at a limit that names no time, until a request gets through', async () => {
    const waits = [];
    for (const times of [3, 1]) {
      feishu.faults.fail({ times }, 99991400, 'request trigger frequency limit', 429);
      for (let left = times; left >= 0; left--)
        await listener.peek().catch(({ fault }) => waits.push(fault.wait));
    }
    assert.deepEqual(waits, [1000, 2000, 4000, 1000]);
  });

  it('leaves no connection when it is closed', async () => {
    await listener.hangUp();
    await eventually(() => feishu.connections === 0);
  });

  it('gets a new token when Feishu refuses the old one', async () => {
    feishu.faults.expireTokens();
    await alice.write(team, '@steward fix it');
    assert.equal((await listener.one()).text, '@steward fix it');
  });

  it('gives up on a request that is not answered', async () => {
    feishu.faults.afterStore({}, () => new Promise(() => undefined));
    await assert.rejects(new Listener(sourceOn(feishu, { requestTimeout: 50 })).peek(), /no answer in 50 ms/);
  });

  for (const [name, env, fix] of [
    ['wrong', { FEISHU_APP_SECRET: 'not-the-secret' }, /app secret invalid.*Check .*FEISHU_APP_SECRET/],
    ['missing', {}, /FEISHU_APP_SECRET is not set/],
  ]) {
    it(`starts with a ${name} secret, and names the fix`, async () => {
      const settings = feishuSection.parse({ appId: feishu.appId, domain: feishu.url });
      const [source] = await openChats({ feishu: settings }, { env });
      const other = new Listener(source);
      await other.listen();
      await expectTrouble(fix, other).finally(() => other.hangUp());
      await assert.rejects(other.peek(), fix);
    });
  }

  it('puts neither the secret nor the token in an error or on the console', async () => {
    const [{ token }] = feishu.requests.filter((request) => request.token);
    const methods = ['log', 'info', 'warn', 'error', 'debug', 'trace'];
    const [original, seen] = [{ ...console }, []];
    for (const method of methods) console[method] = (...words) => seen.push(words);
    try {
      feishu.faults.fail({}, 2200, `Cannot take ${feishu.appSecret}`, 500);
      for (const one of [listener, new Listener(sourceOn(feishu))])
        await one.peek().catch((error) => seen.push(error));
    } finally {
      Object.assign(console, original);
    }
    assert.equal(seen.length, 2);
    assert.doesNotMatch(
      inspect(seen, { depth: 10, showHidden: true }),
      new RegExp(`${feishu.appSecret}|${token}`),
    );
  });
});
