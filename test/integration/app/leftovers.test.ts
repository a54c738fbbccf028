import assert from 'node:assert/strict';
import { never } from '../git/remote.ts';
import { openDesk } from './delivery-desk.ts';

describe('what `prepare` left', () => {
  let d;
  beforeEach(async () => (d = await openDesk()));
  afterEach(() => d.close());

  it("hides none of the worker's files in silence", async () => {
    const command =
      'mkdir -p test/big; touch test/cache.bin lock.json same.json; cd test/big; seq 1001 | xargs touch';
    const access = { env: { PATH: process.env.PATH }, hosts: [], readable: [] };
    await d.workspace.prepare({ fetch: d.fetch, timeout: 60_000, access, command }, never);
    await d.beginTurn();
    d.worker.commit({ 'test/new.js': 'a', 'test/big/my own': 'b', 'lock.json': 'c', 'same.json': '' });

    const { refused, text } = await d.report();
    assert.deepEqual([refused, text.split('\n').slice(1).sort()], [true, ['lock.json', 'test/big/my own']]);
    d.worker.git('add', '-f', 'lock.json');
    d.worker.commit({});
    await d.ready();
    assert.deepEqual(d.files(), ['install.md', 'lock.json', 'test/new.js']);
  });
});
