import { pipeline } from 'node:stream/promises';
import { listAudit } from '../../app/operations/audit.ts';
import { largestPage } from '../../app/operations/fields.ts';
import { auditExport } from '../../app/queries/audit-export.ts';
import type { AuditFilter } from '../../app/queries/audit.ts';
import { withSteward } from '../call.ts';
import type { ListFlags } from '../commands/options.ts';
import { localTime } from '../layout.ts';
import { printPagesWithRepository } from '../print-pages.ts';

export function audit(flags: ListFlags & AuditFilter & { readonly csv?: boolean }): Promise<void> {
  const { who, action, way, ticket, repository, since, until } = flags;
  const filter = { who, action, way, ticket, repository, since, until };
  if (flags.csv) {
    return withSteward(flags, async (call) => {
      const file = await auditExport('csv', (before) =>
        call(listAudit, { ...filter, before, limit: largestPage }),
      );
      await pipeline(file, process.stdout, { end: false });
    });
  }
  return printPagesWithRepository(flags, (call, page) => call(listAudit, { ...filter, ...page }), {
    none: Object.values(filter).some(Boolean) ? 'No entry matches.' : 'The audit trail is empty.',
    head: ['WHEN', 'WHO', 'WAY', 'ACTION', 'ON', 'DETAIL'],
    row: (entry) => [
      ...[localTime(entry.at), entry.who, entry.way, entry.action],
      [entry.ticket, entry.subject].filter(Boolean).join(', '),
      entry.detail ?? entry.url ?? '',
    ],
  });
}
