import assert from 'node:assert/strict';
import * as batches from '../../../src/app/operations/batches.ts';
import { parseInput } from '../../../src/app/operations/operation.ts';
import { createRequest, getRequest } from '../../../src/app/operations/requests.ts';
import { listTickets } from '../../../src/app/operations/status.ts';
import { FilledLedger } from './filled-ledger.ts';

describe("batches among the API's operations", () => {
  let filled: FilledLedger;
  beforeEach(async () => {
    filled = await FilledLedger.open();
    await filled.repository('github:2', 'acme/lib');
    await filled.repository('github:3', 'acme/old', { state: 'archived' });
  });
  afterEach(() => filled.close());

  async function call(operation, input, limitedTo = undefined) {
    const { db, operator, settings } = filled;
    const context = { db, operator, settings, places: settings, limitedTo };
    const output = await operation.run(context, parseInput(operation.input, input));
    assert.deepEqual(operation.output.parse(output), output);
    return output;
  }

  it('take a pattern as a request, and show, list, fund and stop the batch', async () => {
    const preview = await call(batches.previewBatch, { pattern: 'acme/*' });
    assert.deepEqual([preview.repositories, preview.archived], [['acme/docs', 'acme/lib'], ['acme/old']]);

    const made = await call(createRequest, { text: 'Use hunter2.', repository: 'acme/*' });
    assert.deepEqual([made.batch, await call(getRequest, { request: made.id })], ['B-1', made]);
    await call(batches.retryBatch, { batch: 'B-1', budget: 7 });
    const { request, size, budget } = await call(batches.showBatch, { batch: 'B-1' });
    assert.deepEqual([request, size, budget], ['Use [redacted].', 2, 7]);
    assert.equal((await call(listTickets, {})).batches.length, 1);

    await call(batches.stopBatch, { batch: 'B-1' });
    assert.deepEqual((await call(listTickets, {})).batches, []);
    assert.deepEqual((await call(batches.listBatches, {})).items[0].counts, { stopped: 2 });
  });

  it('keep a limited token to its own repositories', async () => {
    const own = ['github:2'];
    await call(batches.startBatch, { pattern: 'acme/*', text: 'All.' });
    await call(batches.startBatch, { pattern: 'acme/*', text: 'Mine.' }, own);

    assert.deepEqual(
      (await call(batches.listBatches, {}, own)).items.map(({ id, size }) => [id, size]),
      [['B-2', 1]],
    );
    for (const operation of [batches.showBatch, batches.stopBatch, batches.retryBatch])
      await assert.rejects(call(operation, { batch: 'B-1' }, own), /There is no batch B-1/);
    const other = { pattern: 'acme/*', text: 'Theirs.', repositories: ['acme/docs'] };
    await assert.rejects(call(batches.startBatch, other, own), /is not among/);
  });
});
