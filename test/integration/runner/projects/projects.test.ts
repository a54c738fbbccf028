import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { proposeCommands } from '../../../../src/cli/proposals/recipes.ts';
import { openSandbox, registryAccess } from '../../../../src/runner/sandbox/index.ts';
import { ORIGINS_FOR_EVERYONE } from '../../../../src/runner/sandbox/registries/public.ts';
import { accessUnder, placeIn } from '../../../../src/runner/workspace/access.ts';
import { runCommand } from '../../../../src/runner/workspace/command.ts';
import { DependencyCache } from '../../../../src/runner/workspace/dependencies/cache.ts';
import { DependencyStore } from '../../../../src/runner/workspace/dependencies/store.ts';
import { removeTree } from '../../../../src/runner/workspace/directories.ts';
import { Workspace } from '../../../../src/runner/workspace/index.ts';
import { needsSandbox } from '../../../support/sandbox.ts';
import { line, never, openRemote } from '../../git/remote.ts';
import { makeOperator } from '../sandbox/machine.ts';
import { mirrorSettings, packages, projects } from './samples.ts';

const PASSWORD = 'only-for-the-host';
const thrifty = {
  MAVEN_OPTS: '-XX:TieredStopAtLevel=1 -Xshare:auto',
  npm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
};

describe("a project, with this machine's own tools and a mirror that wants a login", function () {
  this.timeout(180_000);
  let keys, machine, sandbox, access, store, servers, served, origin: string;
  const requests: string[] = [];
  const environment = process.env;

  function answer({ url, headers }, response) {
    requests.push(url);
    const isLoggedIn = [`Bearer ${PASSWORD}`, `Basic ${btoa(`me:${PASSWORD}`)}`].includes(
      headers.authorization,
    );
    if (url.startsWith('/') !== isLoggedIn) return response.writeHead(401).end();
    const type = url.includes('/simple/') ? 'text/html' : 'application/octet-stream';
    response
      .writeHead(url in served ? 200 : 404, { 'content-type': type, 'set-cookie': `session=${PASSWORD}` })
      .end(served[url]);
  }

  before(async function () {
    needsSandbox(this);
    keys = makeOperator({});
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mirror -days 1';
    const files = '-addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem';
    execFileSync('openssl', `${request} ${files}`.split(' '), { cwd: keys.home, stdio: 'pipe' });
    const [key, cert] = ['key.pem', 'cert.pem'].map((file) => fs.readFileSync(join(keys.home, file)));
    servers = [createTlsServer({ key, cert }, answer), createServer(answer)];
    await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
    origin = `https://localhost:${servers[0].address().port}`;
    served = packages(origin);
    machine = makeOperator(mirrorSettings(origin, PASSWORD, join(keys.home, 'cert.pem')), {
      PATH: process.env.PATH,
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
    });
    const { operator, home } = machine;
    sandbox = await openSandbox({
      kind: 'bubblewrap',
      dir: join(home, 'sandbox'),
      hidden: [],
      mounts: [],
      operator,
    });
    access = { ...(await registryAccess('bubblewrap', operator)), hosts: [], variables: thrifty };
    store = await DependencyStore.open(join(home, 'state/kept'), sandbox);
    // Whatever is not on loopback goes to the second server, and so nothing can leave this machine.
    const proxy = `http://127.0.0.1:${servers[1].address().port}`;
    process.env = { PATH: environment.PATH, CI: environment.CI, HTTP_PROXY: proxy, HTTPS_PROXY: proxy };
  });
  after(async () => {
    process.env = environment;
    for (const server of servers ?? []) server.close().closeAllConnections();
    store?.close();
    if (sandbox) await removeTree(sandbox, join(machine.home, 'state'));
    await sandbox?.close();
    for (const made of [keys, machine]) made?.remove();
  });

  for (const [kind, { needs, files, commands, passed }] of Object.entries(projects)) {
    it(`in ${kind} is prepared for one ticket, and passes its tests in the next with no download`, async function () {
      const missing = needs.filter((program) => !machine.operator.find(program));
      if (missing.length > 0) return process.env.CI ? assert.fail(`CI must have ${missing}`) : this.skip();
      const git = await openRemote();
      try {
        git.person.commit(files);
        git.person.push('main');
        const read = async (path: string) => files[path] ?? '';
        const { prepare, check } = commands ?? (await proposeCommands({ paths: Object.keys(files), read }));
        const fetch = (have: string[]) => git.mirror.commits(line, have);
        const request = {
          fetch,
          command: prepare,
          access,
          timeout: 120_000,
          cache: new DependencyCache(store, kind),
        };
        const [first, second] = [1, 2].map(
          (n) => new Workspace({ root: join(machine.home, `state/${kind}-${n}`), sandbox }),
        );

        const prepared = await first.prepare(request, never);
        assert.ok(prepared.passed, prepared.output);
        await first.remove();
        requests.length = 0;
        await second.prepare(request, never);
        const command = `${check} && ! grep -rs ${PASSWORD} ~ . /run/steward /proc/self/environ`;
        const tested = await runCommand(sandbox, { ...placeIn(sandbox, second, access), command }, never);

        assert.ok(tested.passed, tested.output);
        assert.match(tested.output, passed);
        assert.deepEqual(
          requests.filter((url) => /\.(tgz|whl|zip|pom)$|download$/.test(url)),
          [],
        );
      } finally {
        git.remove();
      }
    });
  }

  it("gets no session from the mirror, no login if it is a fork's or public, and nothing else of a shared host", async () => {
    const ask = async (isFork: boolean, url: string, isPrivate = true, mirrorLogins?) => {
      const allowed = accessUnder({ workspace: {}, isFork, isPrivate }, { ...access, mirrorLogins });
      const place = { ...allowed, cwd: '/', writable: [], command: `curl -si ${url}` };
      return (await runCommand(sandbox, place, never)).output;
    };
    const own = await ask(false, `${origin}/npm/tiny`);
    assert.match(own, /^HTTP\/1.1 200/);
    assert.doesNotMatch(own, /session/);
    assert.match(await ask(true, `${origin}/npm/tiny`, true, 'all'), /^HTTP\/1.1 401/);
    assert.match(await ask(false, `${origin}/npm/tiny`, false), /^HTTP\/1.1 401/);
    assert.match(await ask(false, `${origin}/npm/tiny`, false, 'all'), /^HTTP\/1.1 200/);
    assert.match(
      await ask(false, `${ORIGINS_FOR_EVERYONE[1]}/someone/else`),
      /403 The sandbox may not reach[^]*denied a connection/,
    );
  });
});
