import { setImmediate } from 'node:timers/promises';
import { stringify } from 'csv-stringify/sync';
import type { AuditEntry } from './audit.ts';
import type { Page } from './paging.ts';

export type ReadAuditPage = (before: number | undefined) => Promise<Page<AuditEntry>>;

const columns: (keyof AuditEntry)[] = [
  'id',
  'at',
  'who',
  'personId',
  'way',
  'action',
  'ticket',
  'repository',
  'subject',
  'detail',
  'url',
];

export const exportTypes = { csv: 'text/csv; charset=utf-8', json: 'application/json' } as const;

/** Gives the file in pieces, so that it is never whole in memory. A filter is refused here, before the first piece. */
export async function auditExport(
  format: keyof typeof exportTypes,
  read: ReadAuditPage,
): Promise<AsyncIterable<string>> {
  const pages = pagesFrom(await read(undefined), read);
  return format === 'csv' ? asCsv(pages) : asJson(pages);
}

async function* pagesFrom(first: Page<AuditEntry>, read: ReadAuditPage): AsyncIterable<AuditEntry[]> {
  yield first.items;
  for (let page = first; page.next !== null;) {
    // The ledger answers without waiting, so a long export would otherwise hold up the whole service.
    await setImmediate();
    page = await read(page.next);
    yield page.items;
  }
}

async function* asJson(pages: AsyncIterable<AuditEntry[]>): AsyncIterable<string> {
  let separator = '\n';
  yield '[';
  for await (const entries of pages) {
    if (entries.length > 0) yield separator + entries.map((entry) => JSON.stringify(entry)).join(',\n');
    separator = ',\n';
  }
  yield '\n]\n';
}

async function* asCsv(pages: AsyncIterable<AuditEntry[]>): AsyncIterable<string> {
  const options = { columns, record_delimiter: '\r\n', quoted_string: true, cast: { string: csvCell } };
  // Without the byte order mark, Excel does not read a file as UTF-8.
  yield stringify([], { ...options, bom: true, header: true });
  for await (const entries of pages) yield stringify(entries, options);
}

const formulaStart = /^(?=[\s\p{Cf}]*[=+\-@＝＋－＠])/u;

/**
 * Where a spreadsheet expects semicolons or tabs, it does not see the quotes, and a cell begins after each of those
 * and after each line's end. There an item of a list or a mention is left as it is, unless it could call something.
 */
const innerFormulaStart = /(?<=[;\t\n])(?=[ "]*(?:[=＝]|[+\-@＋－＠][^;\t\n]*[(|!]))/g;

/** A spreadsheet would turn it into a number, a date or a truth value, and show `007` as 7. */
const likeValue = /^(?:[$(.]?\d[\d .,:/%e+\-)]*|true|false)$/i;

/** An apostrophe keeps text from being read as a formula. Control characters would command a terminal that shows the file. */
function csvCell(text: string, { column }: { column?: number | string }): string {
  if ((column === 'subject' || column === 'detail') && likeValue.test(text)) return `'${text}`;
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\t\n]/gu, '\uFFFD')
    .replace(innerFormulaStart, "'")
    .replace(formulaStart, "'");
}
