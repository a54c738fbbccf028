import { Readable } from 'node:stream';
import type { Context } from 'hono';
import type { Child, FC } from 'hono/jsx';
import { largestPage } from '../../../app/operations/fields.ts';
import { auditExport, exportTypes } from '../../../app/queries/audit-export.ts';
import { actionChoices, type AuditEntry, type AuditFilter, auditTrail } from '../../../app/queries/audit.ts';
import { ways } from '../../../domain/audit.ts';
import type { Db } from '../../../ledger/database.ts';
import { pageIn } from '../parameters.ts';
import { Empty, Heading, Table } from '../parts/blocks.tsx';
import { Field, Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { RepositoryNames, type RepositoryScope, scopeIn } from '../parts/repository-filter.tsx';
import { isWebAddress, Outside, TicketLink, Written } from '../parts/text.tsx';

export async function auditPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const { before, ...filter } = c.req.query();
  const { items, next } = await auditTrail(db, pageIn(c), filter, scope.keys);
  const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value)).toString();
  const columns = [
    'When (UTC)',
    'Who',
    'Way',
    'Action',
    'On',
    ...(scope.areSeveral ? ['Repository'] : []),
    'Detail',
  ];
  const body = (
    <>
      <Heading
        title="Audit"
        about="Who did what, and by which way. An export has all that the filters match."
      >
        {Object.keys(exportTypes).map((format) => (
          <a class="button" href={`/audit.${format}${query && `?${query}`}`} download>
            Export {format.toUpperCase()}
          </a>
        ))}
      </Heading>
      <Filters filter={filter} scope={scope} />
      {items.length === 0 ? (
        <Empty title="No entry matches">
          Approvals, stops, retries and changes of the set-up are listed here.
        </Empty>
      ) : (
        <Table
          label="Audit entries"
          columns={columns}
          rows={items.map((entry) => ({ id: `entry-${entry.id}`, cells: auditCells(entry, scope) }))}
        />
      )}
      <Pager c={c} next={next} />
    </>
  );
  return { title: 'Audit', body };
}

function auditCells(entry: AuditEntry, { areSeveral }: RepositoryScope): Child[] {
  const { at, who, way, action, ticket, repository, subject, detail, url } = entry;
  return [
    <time class="whole" datetime={at}>
      {at.slice(0, 19).replace('T', ' ')}
    </time>,
    <bdi>{who}</bdi>,
    isWebAddress(url) && action !== 'reevaluate' ? <Outside url={url}>{way}</Outside> : way,
    action,
    (ticket ?? subject ?? action === 'reevaluate') && (
      <>
        {ticket && <TicketLink id={ticket} />} {subject && <Subject action={action} subject={subject} />}
        {action === 'reevaluate' && <Outside url={url}>A message</Outside>}
      </>
    ),
    ...(areSeveral ? [repository] : []),
    detail && <Written text={detail} />,
  ];
}

const Subject: FC<{ action: string; subject: string }> = ({ action, subject }) =>
  action.startsWith('batch.') ? (
    <a class="whole" href={`/batches/${subject}`}>
      {subject}
    </a>
  ) : (
    <bdi>{subject}</bdi>
  );

const Filters: FC<{ filter: AuditFilter; scope: RepositoryScope }> = ({ filter, scope }) => (
  <form id="audit-filters" class="fields" action="/audit">
    <Field label="Who">
      <input type="search" name="who" value={filter.who} placeholder="Anyone" />
    </Field>
    <Choice label="Action" name="action" among={actionChoices} chosen={filter.action} />
    <Choice label="Way" name="way" among={ways} chosen={filter.way} />
    <Field label="Ticket">
      <input type="search" name="ticket" value={filter.ticket} placeholder="T-12" size={8} />
    </Field>
    {scope.areSeveral && (
      <Field label="Repository">
        <input type="search" name="repository" value={scope.written} list="repositories" placeholder="All" />
        <RepositoryNames scope={scope} />
      </Field>
    )}
    <Field label="From">
      <input type="date" name="since" value={filter.since} />
    </Field>
    <Field label="To">
      <input type="date" name="until" value={filter.until} />
    </Field>
    <button class="button">Filter</button>
  </form>
);

const Choice: FC<{ label: string; name: string; among: readonly string[]; chosen: string | undefined }> = ({
  label,
  name,
  among,
  chosen,
}) => (
  <Field label={label}>
    <select name={name}>
      <option value="">Any</option>
      {among.map((choice) => (
        <option selected={choice === chosen}>{choice}</option>
      ))}
    </select>
  </Field>
);

export async function auditDownload(c: Context, db: Db, format: keyof typeof exportTypes): Promise<Response> {
  const { keys } = await scopeIn(c, db);
  const file = await auditExport(format, (before) =>
    auditTrail(db, { limit: largestPage, before }, c.req.query(), keys),
  );
  return c.body(Readable.toWeb(Readable.from(file, { objectMode: false })), 200, {
    'content-type': exportTypes[format],
    // Without one, the panel would read the whole file to make one.
    etag: `W/"${Date.now()}"`,
    'content-disposition': `attachment; filename="steward-audit.${format}"`,
  });
}
