import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { eventually } from '../../../support/eventually.ts';
import { freePort } from '../../../support/ports.ts';
import { needsSandbox } from '../../../support/sandbox.ts';
import { type Fixture, openFixture } from './fixture.ts';

const proxied = (url: string) => `curl -sS --noproxy '' ${url}`;
const tunnelled = (url: string) => `${proxied(url)} --proxytunnel`;

describe("a sandbox's network", () => {
  let t: Fixture;
  before(function () {
    needsSandbox(this);
  });
  beforeEach(async () => (t = await openFixture('bubblewrap')));
  afterEach(() => t.close());

  it('reaches the listed port, and no other, directly or through the proxy', async () => {
    const [tools, temporal] = [await t.serve('tools\n'), await t.serve('temporal\n')];
    const other = `127.0.0.1:${temporal.port}`;
    const tries = [`curl -s 127.0.0.1:${tools.port}`, `curl -s ${other}`, proxied(other), tunnelled(other)];
    const { output } = await t.run(tries.join(';'), { reaches: [tools.port] });
    assert.match(output, /^tools\nThe sandbox may not reach .* agent\.hosts\.curl: .*403/);
    assert.deepEqual(output.match(/(?<=denied a connection to )\S+/g), [`${other}.`]);
    assert.equal((await t.run(`curl -s ${other}`)).passed, false);
    assert.equal(temporal.visits, 0);
  });

  it('refuses a listed name that leads to a private address, unless its port is listed', async () => {
    const [model, temporal] = [await t.serve('model\n'), await t.serve('temporal\n')];
    const hosts = ['localhost', '127.0.0.1', `localhost:${model.port}`];
    const tries = [proxied(`localhost:${temporal.port}`), tunnelled(`127.0.0.1:${temporal.port}`)];
    assert.match((await t.run(tries.join(';'), { hosts })).output, /^localhost is a private address.*403/);
    assert.equal(temporal.visits, 0);

    const url = `localhost:${model.port}`;
    const { output } = await t.run([proxied(url), tunnelled(url), `curl -s ${url}`].join(';'), { hosts });
    assert.equal(output, 'model\n'.repeat(3));
  });

  it("shows a job's port on the runner, and to a sandbox that was running already", async () => {
    const port = await freePort();
    const argv = ['sh', '-c', `read go; curl -s localhost:${port} | wc -c`];
    const turn = await t.sandbox.spawn({ ...t.place, argv, reaches: [] });
    const server = `http.createServer((_, r) => r.end("x".repeat(3e6))).listen(${port}, "localhost")`;
    const job = await t.start(`node -e '${server}'`, { serves: port });

    const page = await eventually(async () => (await fetch(`http://127.0.0.1:${port}`)).text());
    assert.equal(page.length, 3e6);
    await turn.reach(port);
    await turn.reach(port);
    turn.stdin.end('\n');
    assert.equal(await text(turn.stdout), '3000000\n');

    await Promise.all([job.kill(), turn.exited]);
    await assert.rejects(fetch(`http://127.0.0.1:${port}`));
    await assert.rejects(turn.reach(port), /network is gone/);
    assert.deepEqual(readdirSync(join(t.options.dir, 'bubblewrap')).sort(), [
      'empty',
      'empty.xml',
      'group',
      'hosts',
      'passwd',
    ]);
  });

  it('refuses a port that is taken, outside or inside, and a host that is none', async () => {
    const { port } = await t.serve('taken');
    await assert.rejects(t.start('true', { serves: port }), /EADDRINUSE/);
    await assert.rejects(t.start('true', { hosts: ['https://example.com/'] }), /is not a host/);

    const argv = ['node', '-e', `net.createServer().listen(${port}, '127.0.0.1', () => console.log('up'))`];
    const holder = await t.sandbox.spawn({ ...t.place, argv, reaches: [] });
    await once(holder.stdout, 'data');
    await assert.rejects(holder.reach(port), /taken inside/);
  });
});
