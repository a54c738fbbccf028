import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { githubGitConventions } from '../../../src/platforms/github/conventions.ts';
import { line, openRemote, token } from './remote.ts';

describe("git's way to the remote", () => {
  let t, server, environment;
  const asked = [];
  const refuse = (request, response) => {
    asked.push(request.url);
    response.writeHead(404).end();
  };

  beforeEach(async () => {
    t = await openRemote();
    asked.length = 0;
    environment = process.env;
    process.env = { PATH: environment.PATH, HOME: t.dir, GIT_CONFIG_NOSYSTEM: '1' };
  });
  afterEach(() => {
    process.env = environment;
    server.close().closeAllConnections();
    t.remove();
  });

  async function listen(made) {
    await once((server = made).listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${server.address().port}`;
  }
  async function fetchFrom(url, gitconfig) {
    writeFileSync(join(t.dir, '.gitconfig'), gitconfig);
    const mirror = await t.open({
      remote: async () => ({ ...githubGitConventions, url, token, defaultBranch: 'main' }),
    });
    await assert.rejects(mirror.commits(line, []));
    return asked.splice(0).join();
  }

  it("goes through the proxy that the operator's git has for that address", async () => {
    const url = `http://${await listen(createServer(refuse))}`;
    // A proxy is asked for the whole address, and the server itself only for the path.
    assert.match(await fetchFrom(`${url}/a.git`, `[http "${url}"]\nproxy = ${url}\n`), /^http:.*a\.git/);
  });

  it("trusts the certificates that the operator's git or Node does, and never turns verification off", async () => {
    const [key, cert] = [join(t.dir, 'key.pem'), join(t.dir, 'cert.pem')];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test';
    const rest = ['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', cert];
    execFileSync('openssl', [...request.split(' '), ...rest], { stdio: 'pipe' });
    const tls = { key: readFileSync(key), cert: readFileSync(cert) };
    const url = `https://${await listen(createTlsServer(tls, refuse))}/a.git`;

    assert.equal(await fetchFrom(url, '[http]\nsslVerify = false\n'), '');
    assert.match(await fetchFrom(url, '[http]\nsslCAInfo = ~/cert.pem\n'), /a\.git/);
    process.env.NODE_EXTRA_CA_CERTS = cert;
    assert.match(await fetchFrom(url, ''), /a\.git/);
  });
});
