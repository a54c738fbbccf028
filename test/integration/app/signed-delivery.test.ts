import assert from 'node:assert/strict';
import { openDesk } from './delivery-desk.ts';

describe('a delivery that the forge signs', () => {
  let d;
  const uploaded = [];

  before(async () => {
    d = await openDesk(({ person }) => ({
      secrets: ['sk-secret'],
      /** Like the forge, it makes the commit anew, with itself as the committer, and moves no branch. */
      async signCommit({ message, parents, edits }) {
        person.git('fetch', 'origin');
        person.git('checkout', '--detach', parents[0]);
        uploaded.push(...edits.map(({ path }) => path));
        const files = await Promise.all(edits.map(async ({ path, content }) => [path, await content()]));
        const made = person.commit(Object.fromEntries(files), message);
        person.git('push', 'origin', `HEAD:refs/made/${made}`);
        return made;
      },
    }));
  });
  after(() => d.close());

  it('uploads only what has passed, names the signed commit, and builds on it next time', async () => {
    await d.deliver({ 'key.txt': 'sk-secret\n' });
    assert.deepEqual(uploaded, []);

    await d.beginTurn();
    d.worker.git('reset', '--hard', 'origin/main');
    const local = d.worker.commit({ 'a.md': 'a\n' });
    await d.ready();
    const signed = d.tip();
    assert.notEqual(signed, local);
    assert.equal(d.remote.git('rev-parse', `${signed}^{tree}`), d.worker.git('rev-parse', 'HEAD^{tree}'));
    assert.match(d.said.at(-1), new RegExp(`with commit ${signed.slice(0, 7)}`));

    await d.ask();
    assert.deepEqual([await d.beginTurn(), d.worker.head()], [undefined, signed]);
    d.worker.commit({ 'b.md': 'b\n' });
    await d.ready();
    assert.deepEqual([d.remote.git('rev-parse', `${d.branch}^@`), uploaded], [signed, ['a.md', 'b.md']]);
  });
});
