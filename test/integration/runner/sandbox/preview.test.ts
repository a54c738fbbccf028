import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { ownerIn } from '../../../../src/runner/sandbox/operator-port.ts';
import { eventually } from '../../../support/eventually.ts';
import { freePort } from '../../../support/ports.ts';
import { needsSandbox } from '../../../support/sandbox.ts';
import { get, needsRoot, sendAsNobody, visit } from '../../../support/visitors.ts';
import { type Fixture, openFixture } from './fixture.ts';

const token = 'the-token-of-the-panel-0123456789';
const cookie = 'theme=dark; steward-0123abcd=secret; cart=3';

/** Tells each visitor what it was sent. */
const webServer = `
  import { createHash } from 'node:crypto';
  import { createServer } from 'node:http';
  import { text } from 'node:stream/consumers';
  createServer(async (request, response) => {
    const { length } = await text(request);
    response.setHeader('set-cookie', ['steward-0123abcd=planted', 'cart=4']);
    response.end(JSON.stringify({ ...request.headers, length }));
  })
    .on('upgrade', ({ headers }, socket) => {
      const key = headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
      const accept = 'sec-websocket-accept: ' + createHash('sha1').update(key).digest('base64');
      socket.write(['HTTP/1.1 101 OK', 'connection: upgrade', 'upgrade: websocket', accept, '', ''].join('\\r\\n'));
      socket.once('data', () => socket.write(Buffer.from([0x81, headers.cookie.length, ...Buffer.from(headers.cookie)])));
    })
    .listen(Number(process.argv[2]));`;

describe("a job's port", () => {
  let t: Fixture, web: number, echo: number;
  before(async function () {
    needsSandbox(this);
    t = await openFixture('bubblewrap');
    writeFileSync(t.options.tokenFile, `${token}\n`);
    writeFileSync(join(t.own, 'web.mjs'), webServer);
    [web, echo] = [await freePort(), await freePort()];
    await t.start(`node web.mjs ${web}`, { serves: web });
    const greeter = `net.createServer((s) => s.on("error", () => {}).write("hello ") && s.pipe(s))`;
    const job = await t.start(`node -e '${greeter}.listen(${echo}, () => console.log("up"))'`, {
      serves: echo,
    });
    await eventually(() => visit(web));
    await eventually(() => job.output().includes('up'));
  });
  after(() => t?.close());

  it('admits another account only with the token, which the job does not see', async function () {
    needsRoot(this);
    assert.match(await sendAsNobody(web, get('/')), /^HTTP\/1.1 401/);
    assert.doesNotMatch(await sendAsNobody(echo, 'PING\r\n'), /hello/);
    const answer = await sendAsNobody(web, get('/', token));
    assert.match(answer, /^HTTP\/1.1 200/);
    assert.doesNotMatch(answer, /authorization/);
  });

  it("neither gets nor sets the panel's cookie, in any request of a connection", async () => {
    for (const body of [undefined, 'x'.repeat(3e6), 'short']) {
      const answer = await visit(web, { cookie, authorization: 'Bearer of-the-app' }, '/', body);
      const seen = JSON.parse(answer.text);
      assert.deepEqual(
        [seen.cookie, seen.authorization, seen.length, answer.headers['set-cookie']],
        ['theme=dark; cart=3', 'Bearer of-the-app', body?.length ?? 0, ['cart=4']],
      );
    }
  });

  it('carries a WebSocket, without that cookie', async () => {
    const socket = new WebSocket(`ws://127.0.0.1:${web}`, { headers: { cookie } });
    await once(socket, 'open');
    socket.send('What were you sent?');
    assert.equal(String((await once(socket, 'message'))[0]), 'theme=dark; cart=3');
    socket.terminate();
  });

  it("answers to no stranger's name or page, but to another local one", async () => {
    const statusWith = async (headers) => (await visit(web, headers)).status;
    assert.equal(await statusWith({ host: 'rebound.example' }), 421);
    assert.equal(await statusWith({ origin: 'https://stranger.example' }), 403);
    assert.equal(await statusWith({ origin: 'http://localhost:3000' }), 200);
  });

  it('carries other protocols, but no TLS, and no cookie to a job that speaks first', async () => {
    async function say(bytes: string, host = '127.0.0.1') {
      const socket = connect(echo, host);
      assert.equal(String(await once(socket, 'data')), 'hello ');
      return text(socket.end(bytes));
    }
    assert.equal(await say('PING'), 'PING');
    assert.equal(await say('PING', '::ffff:127.0.0.1'), 'PING');
    assert.equal(await say('\x16\x03\x01'), '');
    assert.doesNotMatch(
      await say(`GET / HTTP/1.1\r\nhost: localhost\r\ncookie: ${cookie}\r\n\r\n`),
      /secret/,
    );
  });

  it('is reached unfiltered by the worker', async () => {
    const { output } = await t.run(`curl -s -H 'Host: shop.test' 127.0.0.1:${web}`, { reaches: [web] });
    assert.equal(JSON.parse(output).host, 'shop.test');
  });

  it("does not take a connection that its maker has closed for root's", () => {
    const ends = '0100007F:9C40 0100007F:1C41';
    const row = (uid, inode) =>
      `  7: ${ends} 05 00000000:00000000 03:00001770 00000000  ${uid}  0 ${inode} 3 0\n`;
    assert.equal(ownerIn(row(0, 0), ends), undefined);
    assert.equal(ownerIn(row(0, 0) + row(1001, 4711), ends), 1001);
  });
});
