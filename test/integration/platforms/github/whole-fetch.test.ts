import assert from 'node:assert/strict';
import { createServer, type RequestListener } from 'node:http';
import { gzipSync } from 'node:zlib';
import { wholeFetch } from '../../../../src/platforms/github/whole-fetch.ts';
import { listen, type Listening } from '../../../../src/platforms/listen.ts';

describe("GitHub's fetch", () => {
  const servers: Listening[] = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));
  async function serve(answer: RequestListener) {
    servers.push(await listen(createServer(answer), { host: '127.0.0.1', port: 0 }));
    return `http://127.0.0.1:${servers.at(-1)?.port}/`;
  }
  const read = { method: 'GET', headers: { authorization: 'Bearer hush' } };

  it('unpacks an answer, replays it for a 304, and refuses one that is cut short', async () => {
    const packed = gzipSync('{"title":"日本語"}');
    const statuses: number[] = [];
    const url = await serve(({ headers, url }, response) => {
      const status = headers['if-none-match'] === 'one' ? 304 : 200;
      statuses.push(status);
      response.writeHead(status, { etag: 'one', 'content-encoding': 'gzip' });
      response.end(url === '/cut' ? packed.subarray(0, -10) : packed);
    });
    const fetch = wholeFetch();

    for (const response of [await fetch(url, read), await fetch(url, read)])
      assert.deepEqual([response.status, await response.text()], [200, '{"title":"日本語"}']);

    assert.deepEqual(statuses, [200, 304]);
    await assert.rejects(fetch(`${url}cut`, read), /unexpected end/);
  });

  it('follows a redirect only when asked to, and takes no token to another server', async () => {
    const other = await serve(({ headers }, response) => response.end(headers.authorization ?? 'no token'));
    const url = await serve((_, response) => response.writeHead(301, { location: other }).end());
    const fetch = wholeFetch();

    assert.equal((await fetch(url, { ...read, redirect: 'manual' })).status, 301);
    assert.equal(await (await fetch(url, { ...read, redirect: 'follow' })).text(), 'no token');
  });
});
