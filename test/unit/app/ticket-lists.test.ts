import assert from 'node:assert/strict';
import fc from 'fast-check';
import { outcomeCounts, stageCounts, queryTickets } from '../../../src/app/queries/index.ts';
import { FilledLedger } from './filled-ledger.ts';

describe('lists and counts of tickets', () => {
  let filled;
  before(async () => {
    filled = await FilledLedger.open();
    await filled.repository('github:2', 'acme/lib');
    for (let issue = 1; issue <= 8; issue++)
      await filled.ticket(issue, 'Fix', { repository: issue % 3 ? 'github' : 'github:2' });
  });
  after(() => filled.close());

  const letters = fc.constantFrom(...'abBÄä中😀"*[ ');
  const states = [['queued'], ['review'], ['ended', 'merged'], ['ended', 'stopped']];

  it('agree with a plain reading of the table, whatever has changed in it', async () => {
    const { db } = filled;
    const changes = fc.array(
      fc.tuple(fc.integer({ min: 1, max: 8 }), fc.string({ unit: letters }), fc.constantFrom(...states)),
    );
    const filters = fc.record(
      {
        words: fc
          .string({ unit: letters, minLength: 1, maxLength: 4 })
          .filter((words) => words.trim() !== ''),
        stage: fc.constantFrom('queued', 'ended'),
        outcome: fc.constantFrom('merged'),
        repositories: fc.subarray(['github', 'github:2'], { minLength: 1 }),
      },
      { requiredKeys: [] },
    );
    let found = 0;
    const agree = fc.asyncProperty(changes, filters, async (changes, filter) => {
      for (const [number, title, [stage, outcome = null]] of changes)
        await db.updateTable('tickets').set({ title, stage, outcome }).where('number', '=', number).execute();
      const all = await db.selectFrom('tickets').selectAll().orderBy('number', 'desc').execute();
      const own = all.filter(({ repository }) => filter.repositories?.includes(repository) ?? true);
      const words = (filter.words ?? '').toLowerCase().split(' ');
      const expected = own
        .filter(
          ({ stage, outcome }) =>
            stage === (filter.stage ?? stage) && outcome === (filter.outcome ?? outcome),
        )
        .filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));

      const listed = [];
      for (let before; before !== null;) {
        const page = await queryTickets(db, { limit: 2, before }, filter);
        listed.push(...page.items.map(({ id }) => id));
        before = page.next;
      }
      assert.deepEqual(
        listed,
        expected.map(({ id }) => id),
      );
      if (filter.words) found += listed.length;
      for (const { stage, count } of await stageCounts(db, filter.repositories))
        assert.equal(count, own.filter((row) => row.stage === stage).length);
      for (const [outcome, count] of Object.entries(await outcomeCounts(db, filter.repositories)))
        assert.equal(count, own.filter((row) => row.outcome === outcome).length);
    });
    await fc.assert(agree, { seed: 1, numRuns: 200 });
    assert.ok(found > 20, `The searches found only ${found} tickets.`);
  });

  it('finds nothing for a character that no title can hold', async () => {
    assert.deepEqual((await queryTickets(filled.db, { limit: 9 }, { words: '\0' })).items, []);
  });
});
