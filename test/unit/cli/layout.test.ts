import assert from 'node:assert/strict';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { localTime, table } from '../../../src/cli/layout.ts';
import { readable } from '../../../src/cli/log.ts';
import { printable } from '../../../src/cli/terminal.ts';

describe('terminal output', () => {
  it('cuts the widest column, and a URL last', () => {
    const rows = [
      ['ID', 'URL', 'TITLE'],
      ['T-1', 'https://github.com/acme/docs/pull/2', '修复安装指南中的错别字'],
    ];
    assert.equal(table(rows, 53).split('\n')[1], 'T-1  https://github.com/acme/docs/pull/2  修复安装指…');
  });

  it('fits any text into one line a row', () => {
    const cell = fc.string({
      unit: fc.constantFrom('a', ' ', '漢', '👩‍💻', 'é', '\n', '\t', '\x1b[31m'),
      maxLength: 60,
      size: 'max',
    });
    const rows = fc.array(fc.tuple(cell, cell, cell), { minLength: 1, maxLength: 3 });
    const fits = fc.property(rows, fc.integer({ min: 30, max: 100 }), (cells, width) => {
      const lines = table(cells, width).split('\n');
      return lines.length === cells.length && lines.every((line) => stringWidth(line) <= width);
    });
    fc.assert(fits, { seed: 1, numRuns: 50 });
  });

  it('strips what would command the terminal', () => {
    assert.equal(printable('a\x1b]0;title\x07b\x1b[1;31mc\r\x08\x9b2J\u202Ed\te\n'), 'abcd\te\n');
  });

  it('shows a time in the local zone, and one that it cannot read as it is', () => {
    assert.equal(localTime(new Date(2027, 0, 4, 9, 5, 7).toISOString()), '2027-01-04 09:05:07');
    assert.equal(localTime('yesterday'), 'yesterday');
  });

  it('makes a log record readable', () => {
    const record = { level: 'warn', time: new Date().toISOString(), msg: 'Turn failed', ticket: 'T-1' };
    assert.match(readable(JSON.stringify(record)), /^\d\d:\d\d:\d\d warn +Turn failed ticket="T-1"$/);
  });
});
