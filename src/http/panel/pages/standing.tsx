import type { FC } from 'hono/jsx';
import type { Chain } from '../../../app/queries/index.ts';
import { Outside, Written } from '../parts/text.tsx';
import { seenOf } from '../seen.ts';

const waits: Partial<Record<Chain['stage'], { tone: string; title: string }>> = {
  question: { tone: 'amber', title: 'The worker asks' },
  blocked: { tone: 'red', title: 'It is blocked' },
  failed: { tone: 'red', title: 'It has failed' },
  review: { tone: 'blue', title: 'It waits for a review' },
};

/** What the ticket waits for, and the way to answer. The box stays through every stage, and so does its text. */
export const Standing: FC<Chain> = (chain) => {
  const { id, stage, outcome, waitingFor, notMerged, stoppedBy, revoked } = chain;
  if (stoppedBy || revoked) return <Withdrawn {...chain} />;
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
        <input type="hidden" name="seen" value={seenOf(chain)} />
        <MessageBox label={label} />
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
        Your message was not sent, and {id} takes no more. For new work, give it to <code>steward ask</code>.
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
