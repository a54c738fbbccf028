import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { needsSandbox } from '../../../support/sandbox.ts';
import { type Fixture, openFixture } from './fixture.ts';

describe('a package registry', () => {
  let t: Fixture, cert: string, secure: string, plain: string, servers;
  let requests: { line: string; headers }[];

  /** Has one package, and takes any upload. */
  function answer(request, response) {
    const { method, url, headers, socket } = request;
    requests.push({ line: `${method} ${url}`, headers });
    const tarball = `${socket.encrypted ? secure : plain}tiny.tgz`;
    const versions = { '1.0.0': { name: 'tiny', version: '1.0.0', dist: { tarball } } };
    request.resume().on('end', () => {
      if (url.endsWith('/cut')) return response.write('half', () => socket.destroy());
      if (url.endsWith('/cached')) return response.writeHead(304, { 'content-length': 50 }).end();
      if (url.endsWith('/named'))
        return socket.end('HTTP/1.1 200 OK\r\ncontent-length: 2\r\ncontent-disposition: é中.tgz\r\n\r\nok');
      if (url.endsWith('.tgz')) return response.end(fs.readFileSync(join(t.root, 'tiny.tgz')));
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify(url === '/npm/tiny' ? { name: 'tiny', versions } : {}));
    });
  }

  before(async function () {
    needsSandbox(this);
    t = await openFixture('bubblewrap');
    cert = join(t.root, 'cert.pem');
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mirror -days 1';
    const files = '-addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem';
    execFileSync('openssl', `${request} ${files}`.split(' '), { cwd: t.root, stdio: 'pipe' });
    fs.mkdirSync(join(t.root, 'package'));
    fs.writeFileSync(join(t.root, 'package/package.json'), '{ "name": "tiny", "version": "1.0.0" }');
    execFileSync('tar', ['czf', 'tiny.tgz', 'package'], { cwd: t.root });

    const tls = { key: fs.readFileSync(join(t.root, 'key.pem')), cert: fs.readFileSync(cert) };
    servers = [createTlsServer(tls, answer), createServer(answer)];
    await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    secure = `https://localhost:${servers[0].address().port}/npm/`;
    plain = `http://127.0.0.1:${servers[1].address().port}/npm/`;
  });
  beforeEach(() => (requests = []));
  after(async () => {
    for (const server of servers ?? []) server.close().closeAllConnections();
    await t?.close();
  });

  const lines = () => requests.map(({ line }) => line);
  const run = (command: string, { env = {}, ...more } = {}) =>
    t.run(command, { registries: [secure, plain], env: { HOME: t.own, PIP_CERT: cert, ...env }, ...more });

  it('lets npm install and audit, and tells it why it cannot publish', async () => {
    fs.writeFileSync(join(t.own, 'package.json'), '{ "name": "mine", "version": "1.0.0" }');
    fs.writeFileSync(join(t.own, '.npmrc'), `${secure.slice('https:'.length)}:_authToken=mine\nnoproxy=none`);
    const env = { npm_config_registry: secure, npm_config_update_notifier: 'false' };

    const { passed, output } = await run('export NO_PROXY= no_proxy=; npm install tiny && npm publish', {
      env,
    });

    assert.equal(passed, false);
    assert.ok(fs.existsSync(join(t.own, 'node_modules/tiny/package.json')), output);
    assert.match(output, /403.*registries are read-only from the sandbox.*agent\.hosts/);
    assert.match(output, /\[The sandbox denied a write to localhost:\d+, since registries are read-only/);
    assert.ok(lines().includes('GET /npm/tiny.tgz'));
    assert.deepEqual(
      lines().filter((line) => !line.startsWith('GET')),
      ['POST /npm/-/npm/v1/security/advisories/bulk'],
    );
    assert.equal(requests[0].headers.authorization, 'Bearer mine');
  });

  it('gets only reads, with or without TLS, on loopback, through the proxy and in a tunnel', async () => {
    const ways = [
      secure,
      `--noproxy '' ${secure}`,
      plain,
      `--noproxy '' ${plain}`,
      `--noproxy '' -p ${plain}`,
    ];
    const asks = ['', '-I', '-X PUT -d x', '-X DELETE', '-X GET -d x', '-d x'];
    const curl = "curl -s -o /dev/null -w '%{http_code} ' -H 'X-HTTP-Method-Override: PUT' -H 'Host: other'";
    const script = ways.map((way) =>
      asks.map((ask) => `${curl} ${ask} ${way}`.slice('curl'.length)).join(' --next'),
    );

    const { output } = await run(script.map((args) => `curl ${args}; echo`).join('\n'));

    assert.equal(output.split('\n[')[0], '200 200 403 403 403 403 \n'.repeat(ways.length));
    assert.deepEqual(lines(), Array(ways.length).fill(['GET /npm/', 'HEAD /npm/']).flat());
    assert.ok(
      requests.every(({ headers }) => headers.host !== 'other' && !headers['x-http-method-override']),
    );
  });

  it('lets a download that is cut fail, and outlasts clients that do not trust it or speak no TLS', async () => {
    const asks = [
      `${secure}cut`,
      `--cacert ${cert} ${secure}`,
      secure.replace('https', 'http'),
      `-0 ${secure}`,
    ];
    const command = asks.map((ask) => `curl -s -o /dev/null ${ask} && echo whole || echo failed`).join('\n');
    const { output } = await run(command, { readable: [cert] });
    assert.equal(output, 'failed\nfailed\nfailed\nwhole\n');
    assert.deepEqual(lines(), ['GET /npm/cut', 'GET /npm/']);
  });

  it('may state a length with a 304, and name a file in any script', async () => {
    const { output } = await run(`curl -sSi ${plain}cached ${plain}named`);
    assert.match(output, /^HTTP\/1.1 304[^]*HTTP\/1.1 200[^]*é中.tgz[^]*ok$/);
  });

  it('is fully open once it is among the hosts', async () => {
    const command = `curl -sS -X PUT -d x ${secure}a && curl -sS --noproxy '' -X PUT -d x ${secure}b`;
    const { output } = await run(command, {
      hosts: ['localhost'],
      env: { CURL_CA_BUNDLE: cert },
      readable: [cert],
    });
    assert.deepEqual([output, lines()], ['{}{}', ['PUT /npm/a', 'PUT /npm/b']]);
  });

  it('must have a certificate that the operator trusts, and no key enters the sandbox', async () => {
    const withKey = join(t.root, 'key.pem');
    const command = `env -i curl -sS ${secure}; grep -rls 'PRIVATE KEY' /run/steward`;
    const { output } = await run(command, { env: { PIP_CERT: withKey } });
    assert.match(
      output,
      /^{"error":"Steward could not read from the registry localhost:\d+: self.signed[^}]*}$/,
    );
    assert.deepEqual(lines(), []);
  });

  it("is reached through the operator's proxy", async () => {
    const before = process.env;
    process.env = { PATH: before.PATH, HTTP_PROXY: new URL(plain).origin };
    const { output } = await run('curl -sS http://mirror.invalid/a', {
      registries: ['http://mirror.invalid/'],
    }).finally(() => (process.env = before));
    assert.deepEqual([output, lines()], ['{}', ['GET http://mirror.invalid/a']]);
  });
});
