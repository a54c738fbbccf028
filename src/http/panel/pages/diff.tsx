import type { FC } from 'hono/jsx';
import { ticketDiff } from '../../../app/queries/diff.ts';
import { ticketNamed } from '../../../app/queries/index.ts';
import {
  type FileDiff,
  fileLabel,
  hasOthersCommits,
  omissions,
  patchLines,
  type TicketDiff,
} from '../../../domain/diff.ts';
import { numberIn } from '../parameters.ts';
import { Empty, Heading, Section } from '../parts/blocks.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Badge, Commit, figure, TicketLink } from '../parts/text.tsx';

/** On the ticket's own page, which is made anew every two seconds. */
const preview = { files: 8, lines: 120, characters: 20_000 };

export async function diffPage({ c, db, settings }: PageVisit): Promise<PageView> {
  const { id, title } = await ticketNamed(db, c.req.param('id') ?? '');
  const request = { from: numberIn(c, 'from'), path: c.req.query('path') };
  const diff = await ticketDiff(db, settings.stateDir, id, request);
  const about = (
    <>
      <TicketLink id={id} /> · <bdi>{title}</bdi>
    </>
  );
  const body = (
    <>
      <Heading title="Changes" about={about}>
        {(request.path !== undefined || request.from !== undefined) && (
          <a class="button" href={`/tickets/${id}/diff`}>
            From the first file
          </a>
        )}
      </Heading>
      {diff.unavailable ? (
        <Empty title="Nothing to show">{diff.unavailable}</Empty>
      ) : (
        <Section title="Files" aside={<Totals {...diff} />}>
          {diff.includesOthers && <p class="callout">{hasOthersCommits}</p>}
          {diff.files.map((file) => (
            <ChangedFile ticket={id} file={file} withPatch />
          ))}
        </Section>
      )}
      {diff.next !== null && (
        <nav class="pager" aria-label="More">
          <a class="button" rel="next" href={`?from=${diff.next}`}>
            More files
          </a>
        </nav>
      )}
    </>
  );
  return { title: `Changes of ${id}`, body, updateEvery: 30 };
}

/** The first files, with as many of their patches as make a glance. */
export const DiffPreview: FC<{ diff: TicketDiff }> = ({ diff }) => {
  const { ticket, commit, unavailable, files, total } = diff;
  if (commit === null) return null;
  const left = { ...preview };
  const fits = ({ patch }: FileDiff): boolean => {
    const [lines, characters] = [patch?.split('\n').length ?? 0, patch?.length ?? 0];
    if (lines > left.lines || characters > left.characters) return false;
    left.lines -= lines;
    left.characters -= characters;
    return true;
  };
  return (
    <Section title="Changes" aside={!unavailable && <Totals {...diff} />}>
      {files.slice(0, preview.files).map((file) => (
        <ChangedFile ticket={ticket} file={file} withPatch={fits(file)} />
      ))}
      <p class="detail">
        {diff.includesOthers && `${hasOthersCommits} `}
        {unavailable ?? (
          <a href={`/tickets/${ticket}/diff`}>
            {total.files > 1 ? `All ${figure(total.files)} files` : 'The whole change'}, on a page of its own
          </a>
        )}
      </p>
    </Section>
  );
};

const Totals: FC<TicketDiff> = ({ commit, total }) => (
  <span class="faint">
    {figure(total.files)} {total.files === 1 ? 'file' : 'files'} at <Commit id={commit ?? ''} />{' '}
    <Counts {...total} />
  </span>
);

const Counts: FC<{ added: number | null; removed: number | null }> = ({ added, removed }) =>
  added === null || removed === null ? null : (
    <span class="counts">
      <span class="green">+{figure(added)}</span> <span class="red">−{figure(removed)}</span>
    </span>
  );

const ChangedFile: FC<{ ticket: string; file: FileDiff; withPatch: boolean }> = ({
  ticket,
  file,
  withPatch,
}) => {
  const { path, change, modeChange, patch, omitted } = file;
  const alone = `/tickets/${ticket}/diff?${new URLSearchParams({ path }).toString()}`;
  return (
    <details class="card file" open>
      <summary>
        <code>{fileLabel(file)}</code> {change !== 'modified' && <Badge state={change} />}{' '}
        <Counts {...file} />
      </summary>
      {modeChange && <p class="rest">Its mode changes: {modeChange}</p>}
      {patch && withPatch ? (
        <Patch patch={patch} />
      ) : (
        <p class="rest">
          {omitted ? omissions[omitted] : !patch && 'No line changes.'}{' '}
          {(patch || omitted === 'generated' || omitted === 'long') && <a href={alone}>Show this file</a>}
        </p>
      )}
    </details>
  );
};

/** The stylesheet draws the line numbers, so that they are not copied with the text. */
const Patch: FC<{ patch: string }> = ({ patch }) => {
  let [before, after] = [0, 0];
  const lines = patchLines(patch).map((line) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (hunk ?? line.startsWith('\\')) return <span class="hunk">{line}</span>;
    if (line.startsWith('+')) return <ins data-line={after++}>{line}</ins>;
    if (line.startsWith('-')) return <del data-line={before++}>{line}</del>;
    before += 1;
    return <span data-line={after++}>{line}</span>;
  });
  return <pre class="patch">{lines}</pre>;
};
