import type { FC } from 'hono/jsx';
import { ticketDiff } from '../../../app/queries/diff.ts';
import { type Chain, queryChain, type ReplyView } from '../../../app/queries/index.ts';
import { describeCost } from '../../../domain/usage.ts';
import { readStatusFacts } from '../../../ledger/progress.ts';
import { readTicket } from '../../../ledger/tickets.ts';
import { pageIn } from '../parameters.ts';
import { Heading, Section } from '../parts/blocks.tsx';
import { Action, Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Ago, Badge, capitalised, Clock, isWebAddress, Outside, Written } from '../parts/text.tsx';
import { waitFingerprint } from '../seen.ts';
import { ChainFacts } from './chain.tsx';
import { DiffPreview } from './diff.tsx';
import { Progress } from './progress.tsx';
import { latestEntries, Transcript } from './transcript.tsx';

export async function ticketPage({ c, db, settings, scope }: PageVisit): Promise<PageView> {
  const chain = await queryChain(db, c.req.param('id') ?? '', pageIn(c));
  const { id, title, stage, outcome, request, replies, timeline, batch } = chain;
  const cost = describeCost(chain);
  const entries = await latestEntries(settings.stateDir, id);
  const diff = await ticketDiff(db, settings.stateDir, id);
  const facts = await readStatusFacts(db, await readTicket(db, id));
  const about = (
    <>
      <Badge state={outcome ?? stage} /> {id}
      {scope.areSeveral && ` in ${chain.repository}`} · asked by <bdi>{request.author}</bdi>{' '}
      <Ago at={request.at} />
      {batch && (
        <>
          , as part of <a href={`/batches/${batch}`}>{batch}</a>
        </>
      )}
      {cost && ` · cost ${cost}`}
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
          <Progress facts={facts} />
          <Section
            title="Request"
            aside={isWebAddress(request.url) && <Outside url={request.url}>Open the thread</Outside>}
          >
            <div class="card padded">
              <Written text={request.text} bounded />
            </div>
          </Section>
          {chain.approvedPlan && (
            <Section title={`Approved plan ${chain.approvedPlan.number}`}>
              <div class="card padded">
                <Written text={chain.approvedPlan.text} />
              </div>
            </Section>
          )}
          {stage !== 'working' && <DiffPreview diff={diff} />}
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
          {stage === 'working' && <DiffPreview diff={diff} />}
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
        <ChainFacts chain={chain} ci={facts.progress.ci} />
        {timeline.length > 0 && (
          <Section title="Timeline">
            <ol class="timeline">
              {timeline.toReversed().map(({ at, text }) => (
                <li>
                  <Clock at={at} />
                  <Written text={text} bounded />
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
    <Written text={text} bounded />
    {reason && <p class="detail">{reason}</p>}
  </li>
);

const waits: Partial<Record<Chain['stage'], { tone: string; title: string }>> = {
  question: { tone: 'amber', title: 'The worker asks' },
  approval: { tone: 'amber', title: 'It waits for an approval' },
  blocked: { tone: 'red', title: 'It is blocked' },
  failed: { tone: 'red', title: 'It has failed' },
  review: { tone: 'blue', title: 'It waits for a review' },
};

function boxLabel({ stage, outcome, planToApprove }: Chain): string {
  if (stage === 'question') return 'Your answer';
  if (stage === 'approval' && planToApprove) return 'Or say what to change in the plan';
  return outcome ? 'A message resumes the ticket' : 'A message for the worker';
}

/** What the ticket waits for, and the way to answer. The box stays through every stage, and so does its text. */
const Standing: FC<Chain> = (chain) => {
  const { id, stage, outcome, waitingFor, notMerged, stoppedBy, revoked } = chain;
  if (stoppedBy || revoked) return <Withdrawn {...chain} />;
  const wait = waits[stage];
  const canRetry = stage === 'blocked' || stage === 'failed' || stage === 'idle';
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
          {stage === 'approval' && (
            <Action to={`/tickets/${id}/approve`} fields={{ seen: waitFingerprint(chain) }} look="primary">
              Approve
            </Action>
          )}
        </div>
      )}
      <form id="reply" method="post" action={`/tickets/${id}/reply`}>
        <input type="hidden" name="seen" value={waitFingerprint(chain)} />
        <MessageBox label={boxLabel(chain)} />
        <div class="buttons">
          {outcome && <span class="meta while-drafting">It has ended, so this resumes it.</span>}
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

/** It cannot resume. The box stays, and shows only if it holds a text that was not sent. */
const Withdrawn: FC<Chain> = ({ id, stoppedBy }) => (
  <div id="standing">
    <p class="callout">
      {stoppedBy ? (
        <>
          Stopped by <bdi>{stoppedBy}</bdi>. Its branch and pull request stay.
        </>
      ) : (
        'Its mandate was revoked, so it cannot resume.'
      )}
    </p>
    <form id="reply" class="unsent while-drafting" method="post" action={`/tickets/${id}/reply`}>
      <p class="detail">
        Your message was not sent, and {id} takes no more. To go on, <a href="/ask">ask for new work</a>.
      </p>
      <MessageBox label="Your message" />
    </form>
  </div>
);

const MessageBox: FC<{ label: string }> = ({ label }) => (
  <textarea
    id="message"
    name="text"
    rows={2}
    aria-label={label}
    placeholder={label}
    autocomplete="off"
    required
  ></textarea>
);
