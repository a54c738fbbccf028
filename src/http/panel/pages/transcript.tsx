import type { FC } from 'hono/jsx';
import { pieceSize, readTranscript, ticketNamed, type TranscriptEntry } from '../../../app/queries/index.ts';
import { numberIn } from '../parameters.ts';
import { Heading } from '../parts/blocks.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Clock, TicketLink, Written } from '../parts/text.tsx';

const latestShown = 100;
const linesUnfolded = 6;

export async function latestEntries(stateDir: string, ticket: string): Promise<TranscriptEntry[]> {
  return (await readTranscript(stateDir, ticket, -pieceSize)).entries.slice(-latestShown);
}

export async function transcriptPage({ c, db, settings }: PageVisit): Promise<PageView> {
  const { id, title } = await ticketNamed(db, c.req.param('id') ?? '');
  const { entries, next } = await readTranscript(settings.stateDir, id, numberIn(c, 'from'));
  const goesOn = (await readTranscript(settings.stateDir, id, next)).next > next;
  const body = (
    <>
      <Heading
        title="Transcript"
        about={
          <>
            <TicketLink id={id} /> · <bdi>{title}</bdi>
          </>
        }
      />
      <div class="card">
        <Transcript entries={entries} />
      </div>
      {goesOn && (
        <nav class="pager" aria-label="More">
          <a class="button" rel="next" href={`?from=${next}`}>
            Later
          </a>
        </nav>
      )}
    </>
  );
  return { title: `Transcript of ${id}`, body };
}

export const Transcript: FC<{ entries: TranscriptEntry[] }> = ({ entries }) => {
  if (entries.length === 0) return <p class="rest">What the worker says and runs will show here.</p>;
  const seen = new Map<string, number>();
  const idOf = ({ at }: TranscriptEntry): string =>
    `entry-${at}-${seen.set(at, (seen.get(at) ?? 0) + 1).get(at)}`;
  return (
    <ol class="transcript">
      {entries.map((entry) => (
        <li id={idOf(entry)} data-kind={entry.kind}>
          <Clock at={entry.at} />
          <Entry {...entry} />
        </li>
      ))}
    </ol>
  );
};

const Entry: FC<TranscriptEntry> = ({ kind, text }) => {
  if (kind === 'said' || kind === 'host') return <Written text={text} />;
  const lines = text.split('\n').length;
  if (kind === 'ran' || (kind === 'output' && lines <= linesUnfolded && text.length < 500))
    return <pre>{text}</pre>;
  return (
    <details>
      <summary>
        {kind === 'prompt' ? 'Prompt' : 'Output'}, {lines} {lines === 1 ? 'line' : 'lines'}
      </summary>
      <pre>{text}</pre>
    </details>
  );
};
