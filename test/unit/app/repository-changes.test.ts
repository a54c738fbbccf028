import assert from 'node:assert/strict';
import { reconciled } from '../../../src/app/repositories/changes.ts';

const entry = (number, name, more = {}) => ({ id: String(number), number, name, createdAt: number, ...more });

/** What the ledger holds after these listings. */
function after(...listings) {
  let last = { repositories: [], refusals: [] };
  for (const listed of listings) last = reconciled('github', last.repositories, listed);
  const rows = last.repositories.map(({ key, name, state, formerNames }) =>
    [key, name, state, ...formerNames].join(' '),
  );
  return [...rows, ...last.refusals];
}

describe('a listing of repositories', () => {
  it('gives the bare key only to a first repository that comes alone, for good', () => {
    const [a, b] = [entry(7, 'o/a'), entry(8, 'o/b')];
    assert.deepEqual(after([a, b]), ['github:7 o/a served', 'github:8 o/b served']);
    assert.deepEqual(after([b], [a, b]), ['github o/b served', 'github:7 o/a served']);
    assert.deepEqual(after([b], [], [a]), ['github o/b gone', 'github:7 o/a served']);
  });

  it('gives it to none beside another forge, since chats may ask about the one that has it', () => {
    const { repositories } = reconciled('gitea', [], [entry(7, 'o/private')], true);
    assert.deepEqual(
      repositories.map(({ key }) => key),
      ['gitea:7'],
    );
  });

  it('remembers a former name until another repository takes it', () => {
    const renamed = [[entry(7, 'o/a')], [entry(7, 'p/b')]];
    assert.deepEqual(after(...renamed), ['github p/b served o/a']);
    assert.deepEqual(after(...renamed, [entry(7, 'p/b'), entry(8, 'o/a')]), [
      'github p/b served',
      'github:8 o/a served',
    ]);
  });

  it("serves no other server's repository under a known number", () => {
    const known = [entry(7, 'o/a'), entry(8, 'o/b')];
    for (const stranger of [{ createdAt: 99 }, { id: 'another' }]) {
      const [first, , refusal] = after(known, [entry(7, 'x/y', stranger), known[1]]);
      assert.equal(first, 'github:7 o/a gone');
      assert.match(refusal, /^x\/y has the number that o\/a had.* its own stateDir/);
    }
  });
});
