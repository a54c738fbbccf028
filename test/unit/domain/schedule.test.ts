import assert from 'node:assert/strict';
import { firingIn, firingLine } from '../../../src/domain/schedule.ts';

describe("a pull request's run", () => {
  const firing = { schedule: 'deps', time: Date.parse('2099-01-01T09:00Z') };
  const line = firingLine(firing, 'T-1');

  it("is read from Steward's first line, and never from a model's title or description", () => {
    assert.deepEqual(firingIn(`A title\n\n<!-- steward-text:0_1 -->\n\n${line}\n\nMore.`), firing);
    assert.deepEqual(firingIn(`A title\r\n\r\n${line}\r\n`), firing);
    assert.equal(firingIn(`A title\n\nRequested by \`owner\` (T-2).\n\n${line}`), undefined);
    assert.equal(firingIn(`${line}\n\nRequested by \`owner\` (T-2).`), undefined);
  });
});
