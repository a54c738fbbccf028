import { z } from 'zod';
import { type AuditAction, auditActions, type Way, ways } from '../../domain/audit.ts';
import { oneLine } from '../../domain/markdown.ts';
import { isoTime } from '../../domain/time.ts';
import { auditRows, type AuditSelection } from '../../ledger/audit.ts';
import type { Db } from '../../ledger/database.ts';
import { ticketNamed } from './find-by-name.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { Refusal } from './refusal.ts';
import { type RepositoryFilter, repositoryLabels } from './repositories.ts';

export interface AuditEntry {
  readonly id: number;
  readonly at: string;
  readonly who: string;
  readonly personId: string | null;
  readonly way: Way;
  readonly action: AuditAction;
  readonly ticket: string | null;
  readonly repository: string | null;
  readonly subject: string | null;
  readonly detail: string | null;
  readonly url: string | null;
}

/** As a person wrote it. An empty field, as a form sends, is none. */
export type AuditFilter = Partial<
  Record<'who' | 'action' | 'way' | 'ticket' | 'since' | 'until', string | undefined>
>;

/** Newest first. */
export async function auditTrail(
  db: Db,
  page: PageRequest,
  filter: AuditFilter,
  repositories?: RepositoryFilter,
): Promise<Page<AuditEntry>> {
  const selection = { ...(await auditSelection(db, filter)), repositories };
  const labelOf = await repositoryLabels(db);
  return paged(
    page,
    async (before, limit) =>
      (await auditRows(db, selection, before, limit)).map((row) => ({ ...row, position: row.seq })),
    ({ seq, at, who, person_id, way, action, ticket, repository, subject, detail, url }) => ({
      ...{ id: seq, at: isoTime(at), who, personId: person_id, way, action, ticket },
      ...{ repository: repository && labelOf(repository), subject, detail, url },
    }),
  );
}

async function auditSelection(db: Db, filter: AuditFilter): Promise<AuditSelection> {
  function read<Value>(name: keyof AuditFilter, parse: (written: string) => Value): Value | undefined {
    const written = filter[name]?.trim();
    return written ? parse(written) : undefined;
  }
  const since = read('since', (written) => parseTimeSpan('since', written).first);
  const until = read('until', (written) => parseTimeSpan('until', written).next);
  if (since !== undefined && until !== undefined && since >= until)
    throw new Refusal('invalid', 'The period ends before it begins. Make "since" the earlier of the two.');
  return {
    ...{ since, until },
    who: read('who', (written) => written.replace(/^@/, '')),
    actions: read('action', actionsNamed),
    way: read(
      'way',
      (written) =>
        ways.find((way) => way === written.toLowerCase()) ??
        refuse('way', written, `one of: ${ways.join(', ')}`),
    ),
    ticket: (await read('ticket', (written) => ticketNamed(db, written)))?.id,
  };
}

const actionGroup = (action: AuditAction): string => action.replace(/\..*/, '');

/** What the filter by action takes: each action, after its group if that has several. */
export const actionChoices: readonly string[] = [
  ...new Set(
    auditActions.flatMap((action) =>
      auditActions.filter((other) => actionGroup(other) === actionGroup(action)).length > 1
        ? [actionGroup(action), action]
        : [action],
    ),
  ),
];

function actionsNamed(written: string): AuditAction[] {
  const name = written.toLowerCase();
  const named = auditActions.filter((action) => action === name || actionGroup(action) === name);
  return named.length > 0 ? named : refuse('action', written, `one of: ${actionChoices.join(', ')}`);
}

const hour = 3_600_000;
const lengths: Readonly<Record<string, number>> = { h: hour, d: 24 * hour, w: 7 * 24 * hour };

/** The first moment that it covers, and the first after it. */
function parseTimeSpan(name: string, written: string): { first: number; next: number } {
  const [, count, unit = ''] = /^(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)$/.exec(written.toLowerCase()) ?? [];
  const length = lengths[unit.charAt(0)];
  const first = length ? Date.now() - Number(count) * length : Date.parse(written);
  if (z.iso.date().safeParse(written).success) return { first, next: first + 24 * hour };
  if (length ?? z.iso.datetime({ offset: true }).safeParse(written).success)
    return { first, next: first + 1 };
  return refuse(
    name,
    written,
    'a day in UTC as 2026-03-01, a time as 2026-03-01T09:30:00Z, or how long ago as 12h, 30d or 2w',
  );
}

function refuse(name: string, written: string, expected: string): never {
  throw new Refusal(
    'invalid',
    `"${name}" cannot be ${JSON.stringify(oneLine(written, 60))}. Give ${expected}.`,
  );
}
