import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CostMeter } from '../../src/runner/cost-meter.ts';

describe('the cost meter', () => {
  let dir: string;
  beforeEach(async () => {
    dir = mkdtempSync(join(tmpdir(), 'steward-cost-'));
    await new CostMeter(join(dir, 'cost')).save({ session: 'a', total: 3 });
  });
  afterEach(() => rmSync(dir, { recursive: true }));

  async function started(volatile: boolean) {
    const meter = new CostMeter(join(dir, 'cost'));
    await meter.start(volatile);
    return meter;
  }

  it('counts from the last total, unless the total fell or the session is another', async () => {
    const meter = await started(false);
    assert.equal(meter.added({ session: 'a', total: 5 }), 2);
    assert.equal(meter.added({ session: 'a', total: 1 }), 1);
    assert.equal(meter.added({ session: 'b', total: 5 }), 5);
  });

  it('counts from zero after an agent that saves on exit was killed', async () => {
    await (await started(true)).save();
    assert.equal((await started(true)).added({ session: 'a', total: 5 }), 2);
    assert.equal((await started(true)).added({ session: 'a', total: 5 }), 5);
  });
});
