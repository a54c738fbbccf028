import type { Child, FC } from 'hono/jsx';
import {
  longestSearch,
  openStages,
  outcomeCounts,
  outcomes,
  queryTickets,
  type TicketSummary,
} from '../../../app/queries/index.ts';
import type { Outcome } from '../../../domain/ticket.ts';
import { inDollars } from '../../../domain/usage.ts';
import { choiceIn, pageIn } from '../parameters.ts';
import { Empty, Heading, Row } from '../parts/blocks.tsx';
import { Filter, Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { RepositoryPicker, scopedLink } from '../parts/repository-filter.tsx';
import { Ago, Badge, capitalised, figure } from '../parts/text.tsx';

const meanings: Record<Outcome, string> = {
  merged: 'The change landed',
  completed: 'No change was needed',
  closed: 'Closed, not merged',
  dropped: 'Nothing to do',
  stopped: 'Called off by a person',
};

export async function ticketsPage({ c, db, scope, stages }: PageVisit): Promise<PageView> {
  const chosen = { stage: choiceIn(c, 'stage', openStages), outcome: choiceIn(c, 'outcome', outcomes) };
  const words = c.req.query('find')?.trim();
  const { items, next } = await queryTickets(db, pageIn(c), { ...chosen, words, repositories: scope.keys });
  const ended = await outcomeCounts(db, scope.keys);
  const counts = [...stages.map(({ count }) => count), ...Object.values(ended)];
  const total = counts.reduce((sum, count) => sum + count);
  const link = (filter: { stage?: string; outcome?: string }): string =>
    scopedLink(scope, '/tickets', { ...filter, ...(words && { find: words }) });
  const filtered = Boolean(chosen.stage ?? chosen.outcome);
  const body = (
    <>
      <Heading title="Tickets" about="All that Steward has taken on, and how it ended.">
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
        <form id="find" role="search" action="/tickets">
          {Object.entries({ ...chosen, repository: scope.written }).map(
            ([name, value]) => value && <input type="hidden" name={name} value={value} />,
          )}
          <input
            id="words"
            type="search"
            name="find"
            value={words}
            maxlength={longestSearch}
            aria-label="Find by id or title"
            placeholder="Find by id or title"
          />
        </form>
      </Heading>
      <nav class="outcomes" aria-label="Outcomes">
        {outcomes.map((outcome) => (
          <Filter to={link({ outcome })} chosen={outcome === chosen.outcome}>
            <span>{capitalised(outcome)}</span>
            <strong>{figure(ended[outcome])}</strong>
            <small>{meanings[outcome]}</small>
          </Filter>
        ))}
      </nav>
      <nav class="filters" aria-label="Stages">
        <Filter to={link({})} chosen={!filtered} count={total}>
          All
        </Filter>
        {stages
          .filter(({ stage, count }) => count > 0 || stage === chosen.stage)
          .map(({ stage, count }) => (
            <Filter to={link({ stage })} chosen={stage === chosen.stage} count={count}>
              {capitalised(stage)}
            </Filter>
          ))}
      </nav>
      {items.length > 0 ? (
        <ul class="card">
          {items.map((ticket) => (
            <TicketRow ticket={ticket} withRepository={scope.areSeveral} withCost />
          ))}
        </ul>
      ) : (
        <Empty title={total > 0 ? 'No such tickets' : 'No tickets yet'}>
          {total > 0
            ? 'Try other words, or another stage or outcome.'
            : 'A ticket opens when Steward accepts a request.'}
        </Empty>
      )}
      <Pager c={c} next={next} />
    </>
  );
  return { title: 'Tickets', body };
}

interface TicketRowProps {
  readonly ticket: TicketSummary;
  readonly action?: Child;
  /** In place of the line that says what it waits for. */
  readonly detail?: Child;
  readonly withRepository: boolean;
  readonly withRunner?: boolean;
  readonly withCost?: boolean;
}

export const TicketRow: FC<TicketRowProps> = ({
  ticket,
  action,
  detail,
  withRepository,
  withRunner,
  withCost,
}) => {
  const { id, title, stage, outcome, waitingFor, requester, runner, cost, changedAt } = ticket;
  const meta = (
    <>
      {withRunner && runner && `on ${runner} · `}
      {withCost && cost ? `${inDollars(cost)} · ` : ''}
      <bdi>{requester}</bdi> · <Ago at={changedAt} />
    </>
  );
  return (
    <Row
      id={id}
      badge={<Badge state={outcome ?? stage} />}
      repository={withRepository && ticket.repository}
      meta={meta}
      action={action}
    >
      <a class="title" href={`/tickets/${id}`}>
        <span class="id">{id}</span> <bdi>{title}</bdi>
      </a>
      {detail ?? (waitingFor && stage !== 'review' && <p class="detail brief">{waitingFor}</p>)}
    </Row>
  );
};
