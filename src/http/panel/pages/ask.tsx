import type { FC } from 'hono/jsx';
import { type BatchPreview, previewBatch } from '../../../app/queries/batches.ts';
import { queryRequestProgress, requestNamed, type RequestProgress } from '../../../app/queries/requests.ts';
import { ticketSummary } from '../../../app/queries/tickets.ts';
import { isPattern } from '../../../domain/repository.ts';
import { evalsAwaitingAnswer } from '../../../ledger/evals.ts';
import { Heading, Section } from '../parts/blocks.tsx';
import { EvaluateAgain, Field } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { RepositoryNames } from '../parts/repository-filter.tsx';
import { Ago, Badge, figure, Message, Written } from '../parts/text.tsx';
import { triggerPath } from './judgements.tsx';
import { TicketRow } from './tickets.tsx';

export const requestPath = (id: string): string => `/ask/${encodeURIComponent(id)}`;

/** With a pattern in its address, it shows the repositories, and only then can it start a batch. */
export async function askPage({ db, scope }: PageVisit): Promise<PageView> {
  const { written, areSeveral } = scope;
  const batch = written !== undefined && isPattern(written) ? await previewBatch(db, written) : undefined;
  const body = (
    <div class="narrow">
      <Heading
        title="Ask for work"
        about="It is judged like any request, under the same policy and budgets."
      />
      <form id="ask" class="form card padded" method="post" action="/ask" autocomplete="off">
        <Field label="Request">
          <textarea
            id="text"
            name="text"
            rows={6}
            placeholder="Fix the broken links in the install guide"
            required
          ></textarea>
        </Field>
        {(areSeveral || batch) && (
          <Field
            label="Repository"
            hint="Leave it empty, and Steward chooses or asks. A pattern such as acme/* first shows the repositories of a batch."
          >
            <input
              id="where"
              name="repository"
              value={written}
              list="repositories"
              autocapitalize="off"
              spellcheck={false}
            />
          </Field>
        )}
        {areSeveral && <RepositoryNames scope={scope} />}
        {batch && <BatchFields {...batch} />}
        <div class="buttons">
          <button class="button primary">{batch ? 'Start the batch' : 'Ask'}</button>
          <button type="button" class="button while-drafting" data-discard>
            Discard the draft
          </button>
        </div>
      </form>
    </div>
  );
  return { title: 'Ask for work', body };
}

const BatchFields: FC<BatchPreview> = ({ pattern, repositories, archived, budget }) => (
  <>
    <input type="hidden" name="shown" value={pattern} />
    <fieldset class="choices">
      <legend>
        {figure(repositories.length)}{' '}
        {repositories.length === 1 ? 'repository matches' : 'repositories match'}. Each that is ticked gets a
        ticket.
      </legend>
      {repositories.map((name) => (
        <label id={`in-${name}`}>
          <input type="checkbox" name="in" value={name} checked /> {name}
        </label>
      ))}
    </fieldset>
    {archived.length > 0 && <p class="detail">Archived, and so left out: {archived.join(', ')}.</p>}
    <Field
      label="Budget, in US dollars"
      hint="For the whole batch. It tries a few repositories first, and pauses if those fail."
    >
      <input id="budget" type="number" name="budget" min="0.01" step="any" placeholder={String(budget)} />
    </Field>
  </>
);

/** What has become of a request. */
export async function requestPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const message = await requestNamed(db, c.req.param('id') ?? '');
  const progress = await queryRequestProgress(db, message, true);
  const { id, decision, ticket, replies } = progress;
  const asksBack = decision !== null && (await evalsAwaitingAnswer(db, id)).length > 0;
  const about = (
    <>
      Asked <Ago at={message.at} /> · <a href={triggerPath(message.id)}>How it was judged</a>
    </>
  );
  const body = (
    <div class="narrow">
      <Heading title="Your request" about={about}>
        {decision === 'unavailable' && <EvaluateAgain trigger={message.id} />}
      </Heading>
      <div class="card padded quoted">
        <Written text={message.text} bounded />
      </div>
      <Section title="What became of it">
        <ul class="card">
          <li class="padded" id="outcome">
            <Outcome {...progress} />
          </li>
          {ticket && <TicketRow ticket={await ticketSummary(db, ticket)} withRepository={scope.areSeveral} />}
          {replies.map((reply) => (
            <li class="reply">
              <Written text={reply} bounded />
            </li>
          ))}
        </ul>
      </Section>
      {asksBack && (
        <form id="answer" class="form card padded" method="post" action={`${requestPath(id)}/answer`}>
          <Field label="Your answer">
            <input id="which" name="answer" list="repositories" autocapitalize="off" required />
          </Field>
          <RepositoryNames scope={scope} />
          <div class="buttons">
            <button class="button primary">Answer</button>
          </div>
        </form>
      )}
    </div>
  );
  return { title: 'Your request', body };
}

const Outcome: FC<RequestProgress> = ({ decision, reason, heldUp }) => (
  <p role="status">
    <Badge state={decision ?? (heldUp ? 'waiting' : 'judging')} />{' '}
    <span class="beside">
      {decision === null ? <Message text={heldUp?.reason ?? 'The router is reading it.'} /> : reason}
    </span>
  </p>
);
