import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { openFeishu } from '../../../src/service/feishu.ts';
import { feishuSection } from '../../../src/service/settings/feishu-section.ts';
import { eventually } from '../../support/eventually.ts';
import { discovery } from '../../support/feishu/index.ts';
import { Listener, sourceOn, useStage } from './stage.ts';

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
      const other = new Listener(await openFeishu(settings, { env }));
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
