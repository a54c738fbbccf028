import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { checkNotifications } from '../../../src/cli/doctor/notifications.ts';

describe("the doctor's look at a webhook", () => {
  it('sends it nothing, and warns of one that redirects or is down', async () => {
    const methods = [];
    const server = createServer(({ method, url }, response) => {
      methods.push(method);
      response.writeHead(url === '/old' ? 308 : 405, { location: '/TOKEN', connection: 'close' }).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const origin = `http://127.0.0.1:${server.address().port}`;
    async function check(path) {
      const to = [{ kind: 'webhook', address: origin + path, about: ['problem'] }];
      const [{ state, message }] = await checkNotifications({ notifications: { to } });
      return `${state}: ${message}`;
    }

    const [sound, moved] = [await check('/TOKEN'), await check('/old')];
    await once(server.close(), 'close');
    assert.equal(sound, `ok: They go to the webhook at ${origin}, about: problem. It can be reached.`);
    assert.match(moved, /^warning: .* redirects/);
    assert.match(await check('/TOKEN'), /^warning: Cannot reach the webhook at [^ ]+\d \(ECONNREFUSED\)/);
    assert.deepEqual(methods, ['HEAD', 'HEAD']);
  });
});
