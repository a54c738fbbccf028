import type { FC } from 'hono/jsx';
import { type Chain, chainOf, type ReplyView } from '../../service/queries/index.ts';
import { pageIn } from '../parameters.ts';
import { Heading, Section } from '../parts/blocks.tsx';
import { Action, Pager } from '../parts/controls.tsx';
import type { View, Visit } from '../parts/frame.tsx';
import { Ago, Badge, capitalised, Clock, isWebAddress, Outside, Written } from '../parts/text.tsx';
import { ChainFacts } from './chain.tsx';
import { latestEntries, Transcript } from './transcript.tsx';

export async function ticketPage({ c, db, settings }: Visit): Promise<View> {
  const chain = await chainOf(db, c.req.param('id') ?? '', pageIn(c));
  const { id, title, stage, outcome, request, replies, timeline } = chain;
  const entries = await latestEntries(settings.stateDir, id);
  const about = (
    <>
      <Badge state={outcome ?? stage} /> {id} · asked by <bdi>{request.author}</bdi>{' '}
      <Ago at={chain.openedAt} />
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
              {timeline.toReversed().map(({ at, headline }) => (
                <li>
                  <Clock at={at} />
                  <bdi>{headline}</bdi>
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

const waits: Partial<Record<Chain['stage'], { tone: string; title: string }>> = {
  question: { tone: 'amber', title: 'The worker asks' },
  blocked: { tone: 'red', title: 'It is blocked' },
  failed: { tone: 'red', title: 'It has failed' },
  review: { tone: 'blue', title: 'It waits for a review' },
};

/** What the ticket waits for, and the way to answer. The box stays through every stage, and so does its text. */
const Standing: FC<Chain> = ({ id, stage, outcome, waitingFor, notMerged, stoppedBy, revoked }) => {
  if (stoppedBy)
    return (
      <p class="callout">
        Stopped by <bdi>{stoppedBy}</bdi>. Its branch and pull request stay.
      </p>
    );
  if (revoked) return <p class="callout">Its mandate was revoked, so it cannot resume.</p>;
  const wait = waits[stage];
  const canRetry = stage === 'blocked' || stage === 'failed' || stage === 'idle';
  const label =
    stage === 'question'
      ? 'Your answer'
      : outcome
        ? 'A message resumes the ticket'
        : 'A message for the worker';
  return (
    <div class="card standing" id="standing">
      {wait && (
        <div class={`wait ${wait.tone}`}>
          <strong>{wait.title}</strong>
          {stage === 'review' ? (
            <p>
              <Outside url={waitingFor}>{waitingFor}</Outside>
            </p>
          ) : (
            <Written text={waitingFor ?? ''} />
          )}
          {notMerged && <p>Not merged by Steward: {notMerged}</p>}
        </div>
      )}
      <form id="reply" method="post" action={`/tickets/${id}/reply`}>
        <textarea
          id="message"
          name="text"
          rows={2}
          aria-label={label}
          placeholder={label}
          required
        ></textarea>
        <div class="buttons">
          <button id="send" class={stage === 'question' ? 'button primary' : 'button'}>
            {stage === 'question' ? 'Answer' : 'Send'}
          </button>
          {canRetry && (
            <button class="button primary" formaction={`/tickets/${id}/retry`} formnovalidate>
              Retry
            </button>
          )}
        </div>
      </form>
    </div>
  );
};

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
