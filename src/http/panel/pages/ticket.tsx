import type { FC } from 'hono/jsx';
import { chainOf, type ReplyView } from '../../../app/queries/index.ts';
import { pageIn } from '../parameters.ts';
import { Heading, Section } from '../parts/blocks.tsx';
import { Action, Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Ago, Badge, capitalised, Clock, isWebAddress, Outside, Written } from '../parts/text.tsx';
import { ChainFacts } from './chain.tsx';
import { Standing } from './standing.tsx';
import { latestEntries, Transcript } from './transcript.tsx';

export async function ticketPage({ c, db, settings }: PageVisit): Promise<PageView> {
  const chain = await chainOf(db, c.req.param('id') ?? '', pageIn(c));
  const { id, title, stage, outcome, request, replies, timeline } = chain;
  const entries = await latestEntries(settings.stateDir, id);
  const about = (
    <>
      <Badge state={outcome ?? stage} /> {id} · asked by <bdi>{request.author}</bdi> <Ago at={request.at} />
    </>
  );
  const body = (
    <>
      <Heading title={title} about={about}>
        {chain.temporalUrl && (
          <Outside url={chain.temporalUrl} look="button">
            History in Temporal
          </Outside>
        )}
        {!outcome && (
          <Action
            to={`/tickets/${id}/stop`}
            look="danger"
            confirm={`Stop ${id} for good? Its branch and pull request stay.`}
          >
            Stop
          </Action>
        )}
      </Heading>
      <div class="columns" id="chain">
        <div>
          <Standing {...chain} />
          <Section
            title="Request"
            aside={isWebAddress(request.url) && <Outside url={request.url}>Open the thread</Outside>}
          >
            <div class="card padded">
              <Written text={request.text} />
            </div>
          </Section>
          {(entries.length > 0 || !outcome) && (
            <Section
              title="Transcript"
              aside={entries.length > 0 && <a href={`/tickets/${id}/transcript`}>From the start</a>}
            >
              <div class="card tail" tabindex={0} role="group" aria-label="The newest entries">
                <Transcript entries={entries} />
              </div>
            </Section>
          )}
          {replies.length > 0 && (
            <Section title="Replies">
              <ol class="card">
                {replies.map((reply) => (
                  <Reply {...reply} />
                ))}
              </ol>
            </Section>
          )}
        </div>
        <ChainFacts chain={chain} />
        {timeline.length > 0 && (
          <Section title="Timeline">
            <ol class="timeline">
              {timeline.toReversed().map(({ at, text }) => (
                <li>
                  <Clock at={at} />
                  <Written text={text} />
                </li>
              ))}
            </ol>
            <Pager c={c} next={chain.timelineNext} />
          </Section>
        )}
      </div>
    </>
  );
  return { title: `${id} ${title}`, body };
}

const Reply: FC<ReplyView> = ({ kind, state, url, reason, text, at }) => (
  <li class="reply">
    <header>
      <strong>{capitalised(kind)}</strong>
      {state !== 'sent' && <Badge state={state} />}
      <span class="meta">
        <Outside url={url}>
          <Ago at={at} />
        </Outside>
      </span>
    </header>
    <Written text={text} />
    {state !== 'sent' && reason && <p class="detail">{reason}</p>}
  </li>
);
