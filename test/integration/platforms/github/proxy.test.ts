import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect as dial } from 'node:net';
import { idOf, permit, useStage } from './stage.ts';

describe('GitHub behind a proxy', () => {
  let github, connect, owner, proxy, address, asked, refuses, saved, sockets;
  useStage((stage) => ({ github, connect, owner } = stage));
  const variables = () => Object.entries(process.env).filter(([name]) => /_proxy$/i.test(name));
  const clear = () => variables().forEach(([name]) => Reflect.deleteProperty(process.env, name));

  beforeEach(async () => {
    [asked, sockets, refuses, saved] = [[], [], false, variables()];
    clear();
    // It leads to the stand-in alone, whatever it is asked for.
    proxy = createServer().on('connect', ({ url }, socket) => {
      asked.push(url);
      sockets.push(socket.on('error', () => {}));
      if (refuses) return socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(dial(Number(new URL(github.url).port), '127.0.0.1').on('error', () => {})).pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    address = `127.0.0.1:${proxy.address().port}`;
  });
  afterEach(() => {
    clear();
    Object.assign(process.env, Object.fromEntries(saved));
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });

  it('is reached through it, also when its address has no scheme', async () => {
    process.env.HTTP_PROXY = address;
    const issue = await owner.openIssue('one');
    await (await connect()).send({ key: 'k', to: { thread: idOf(issue) }, text: 'On it' }, permit);
    assert.deepEqual([issue.replies().length, asked[0]], [1, new URL(github.url).host]);
  });

  it('is reached directly under NO_PROXY', async () => {
    Object.assign(process.env, { http_proxy: `http://${address}`, NO_PROXY: 'localhost, 127.0.0.1' });
    await connect();
    assert.deepEqual(asked, []);
  });

  it('names a refusal by HTTPS_PROXY as the cause', async () => {
    process.env.HTTPS_PROXY = `http://${address}`;
    refuses = true;
    const apiUrl = github.url.replace('http:', 'https:');
    await assert.rejects(connect({ apiUrl }), { name: 'SetupError', message: /proxy refused.*407/ });
  });

  it('names a variable that is no address, and not its password', async () => {
    process.env.HTTPS_PROXY = `http://me:pass/word@${address}`;
    await assert.rejects(connect(), { name: 'SetupError', message: /^HTTPS_PROXY(?!.*pass)/ });
  });
});
