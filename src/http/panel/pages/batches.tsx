import type { Child, FC } from 'hono/jsx';
import {
  type BatchDetail,
  batchDetail,
  queryBatches,
  type BatchMember,
} from '../../../app/queries/batches.ts';
import { describeCounts, describeSpending, memberWords } from '../../../domain/batch-words.ts';
import { countInStates, type MemberState } from '../../../domain/batch.ts';
import { inDollars } from '../../../domain/usage.ts';
import { batchesFailedWithoutTicket } from '../../../ledger/batch-members.ts';
import { readBatch } from '../../../ledger/batches.ts';
import { pageIn } from '../parameters.ts';
import { Empty, Facts, Heading, Meter, Row, Section, Table } from '../parts/blocks.tsx';
import { Action, Field, Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import type { NeedSource } from '../parts/needs.tsx';
import { RepositoryPicker } from '../parts/repository-filter.tsx';
import { Ago, Badge, Message, Outside, TicketLink, Written } from '../parts/text.tsx';

export async function batchesPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const { items, next } = await queryBatches(db, pageIn(c), { touching: scope.keys });
  const body = (
    <>
      <Heading title="Batches" about="One request, made in many repositories.">
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
      </Heading>
      {items.length > 0 ? (
        <ul class="card">
          {items.map(({ id, state, title, pattern, counts, cost, openedAt }) => (
            <Row
              id={id}
              badge={<Badge state={state} />}
              repository={pattern}
              meta={
                <>
                  {cost ? `${inDollars(cost)} · ` : ''}
                  <Ago at={openedAt} />
                </>
              }
            >
              <a class="title" href={`/batches/${id}`}>
                <span class="id">{id}</span> <bdi>{title}</bdi>
              </a>
              <p class="detail">{describeCounts(counts)}</p>
            </Row>
          ))}
        </ul>
      ) : (
        <Empty title="No batches yet">
          <a href="/ask">Ask for work</a> with a pattern of repositories, such as <code>acme/*</code>.
        </Empty>
      )}
      <Pager c={c} next={next} />
    </>
  );
  return { title: 'Batches', body };
}

export async function batchPage({ c, db }: PageVisit): Promise<PageView> {
  const batch = await batchDetail(db, c.req.param('id') ?? '');
  const { id, title, state, counts, size, members } = batch;
  const ended = countInStates(counts, 'merged', 'closed', 'unchanged', 'skipped', 'stopped');
  const mayStop = state !== 'stopped' && (state !== 'finished' || batch.needsPerson);
  const body = (
    <>
      <Heading
        title={title}
        about={
          <>
            <Badge state={state} /> {id} · started <Ago at={batch.openedAt} />
          </>
        }
      >
        {mayStop && (
          <Action
            to={`/batches/${id}/stop`}
            look="danger"
            confirm={`Stop ${id} in all its repositories? Branches and pull requests stay.`}
          >
            Stop all
          </Action>
        )}
      </Heading>
      <RetryForm {...batch} />
      <Section title="Request">
        <div class="card padded">
          <Written text={batch.request} />
          <Facts
            of={{
              Pattern: <code>{batch.pattern}</code>,
              Outcomes: describeCounts(counts),
              Cost: describeSpending(batch),
            }}
          />
        </div>
      </Section>
      <Section
        title="Repositories"
        aside={
          <Meter value={ended} max={size}>
            {ended} of {size} ended
          </Meter>
        }
      >
        <Table
          label={`The repositories of ${id}`}
          columns={['Repository', 'Outcome', 'Ticket', 'Pull request', 'Cost', 'Details']}
          figures={['Cost']}
          rows={members.map(memberRow)}
        />
      </Section>
    </>
  );
  return { title: `${id} ${title}`, body };
}

const tones: Partial<Record<MemberState, 'amber' | 'blue'>> = {
  question: 'amber',
  approval: 'amber',
  review: 'blue',
};

const memberRow = ({
  repository,
  state,
  ticket,
  pullRequest,
  cost,
  detail,
}: BatchMember): { id: string; cells: Child[] } => ({
  id: `member-${repository}`,
  cells: [
    repository,
    <Badge state={memberWords[state]} tone={tones[state]} />,
    ticket && <TicketLink id={ticket} />,
    pullRequest && <Outside url={pullRequest}>#{pullRequest.split('/').at(-1)}</Outside>,
    cost ? inDollars(cost) : '',
    detail && <bdi>{detail}</bdi>,
  ],
});

const repositoryCount = (count: number): string => (count === 1 ? '1 repository' : `${count} repositories`);

/** It is hidden, never left out, since the page's script keeps a draft only for a box that the page began with. */
const RetryForm: FC<BatchDetail> = ({ id, state, counts, waitingFor, budget, cost }) => (
  <div id="retry" hidden={state === 'stopped' || (state !== 'paused' && !counts.failed)}>
    <Section title="Needs a person">
      <form class="form card padded" method="post" action={`/batches/${id}/retry`}>
        <p>
          <Message
            text={
              waitingFor ??
              `It failed in ${repositoryCount(counts.failed ?? 0)}. The table below has each cause.`
            }
          />
        </p>
        <div id="for-workers" hidden={!counts.failed}>
          <Field label="Note" hint="The workers that failed read it first.">
            <textarea id="text" name="text" rows={2} />
          </Field>
        </div>
        <Field label="New budget, in US dollars" hint={`It is ${inDollars(budget)} now.`}>
          <input
            id="budget"
            type="number"
            name="budget"
            min={0}
            step="any"
            required={(cost ?? 0) >= budget}
          />
        </Field>
        <div class="buttons">
          <button class="button primary">{counts.failed ? `Retry ${counts.failed} failed` : 'Go on'}</button>
        </div>
      </form>
    </Section>
  </div>
);

export const failedBatches: NeedSource = {
  title: 'Batches with failures',
  path: '/batches',
  count: async (db, repositories) => (await batchesFailedWithoutTicket(db, repositories)).length,
  async first(db, repositories, limit) {
    const failed = (await batchesFailedWithoutTicket(db, repositories)).slice(0, limit);
    const needs = failed.map(async ({ id, count }) => {
      const { title, pattern } = await readBatch(db, id);
      const detail = `${id} got no ticket in ${repositoryCount(count)}.`;
      return { id, state: 'failed', title, path: `/batches/${id}`, detail, repository: pattern };
    });
    return Promise.all(needs);
  },
};
