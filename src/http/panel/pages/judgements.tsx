import type { FC } from 'hono/jsx';
import {
  queryDecisions,
  type DecisionView,
  explain,
  type Explanation,
  queryTriggers,
} from '../../../app/queries/index.ts';
import { choiceIn, pageIn } from '../parameters.ts';
import { Empty, Facts, Heading, Row, Section } from '../parts/blocks.tsx';
import { EvaluateAgain, Filter, Pager } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { RepositoryPicker, scopedLink } from '../parts/repository-filter.tsx';
import { Ago, Badge, isWebAddress, Outside, TicketLink, Written } from '../parts/text.tsx';

export const triggerPath = (id: string): string => `/triggers/${encodeURIComponent(id)}`;

const Verdict: FC<DecisionView> = ({ decision, wouldAccept }) => (
  <Badge state={wouldAccept ? 'would accept' : decision} />
);

export async function decisionsPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const wouldAccept = choiceIn(c, 'only', ['would-accept']) !== undefined;
  const { items, next } = await queryDecisions(db, pageIn(c), { wouldAccept, repositories: scope.keys });
  const none = wouldAccept ? (
    <Empty title="Nothing would have been accepted">
      In the mode <code>observe</code>, work that a rule matches shows here, and Steward does not touch it.
    </Empty>
  ) : (
    <Empty title="No decisions yet">The router judges each message that the gate admits.</Empty>
  );
  const body = (
    <>
      <Heading title="Decisions" about="What the router made of each message, and why.">
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
      </Heading>
      <nav class="filters" aria-label="Decisions">
        <Filter to={scopedLink(scope, '/decisions')} chosen={!wouldAccept}>
          All
        </Filter>
        <Filter to={scopedLink(scope, '/decisions', { only: 'would-accept' })} chosen={wouldAccept}>
          Would accept
        </Filter>
      </nav>
      {items.length > 0 ? (
        <ul class="card">
          {items.map((judged) => (
            <Decision {...judged} withRepository={scope.areSeveral} />
          ))}
        </ul>
      ) : (
        none
      )}
      <Pager c={c} next={next} />
    </>
  );
  return { title: 'Decisions', body };
}

const Decision: FC<DecisionView & { withRepository: boolean }> = (judged) => {
  const { trigger, headline, reason, strength, ticket, at } = judged;
  const meta = (
    <>
      {ticket && (
        <>
          <TicketLink id={ticket} /> ·{' '}
        </>
      )}
      {strength} · <Ago at={at} />
    </>
  );
  return (
    <Row
      id={`${trigger}-${at}`}
      badge={<Verdict {...judged} />}
      repository={judged.withRepository && judged.repository}
      meta={meta}
    >
      <a class="title" href={triggerPath(trigger)}>
        <bdi>{headline}</bdi>
      </a>
      <p class="detail brief">{reason}</p>
    </Row>
  );
};

export async function triggersPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const { items, next } = await queryTriggers(db, pageIn(c), scope.keys);
  const rows = items.map(({ id, disposition, repository, headline, reason, at }) => (
    <Row
      id={id}
      badge={<Badge state={disposition} />}
      repository={scope.areSeveral && repository}
      meta={<Ago at={at} />}
    >
      <a class="title" href={triggerPath(id)}>
        <bdi>{headline}</bdi>
      </a>
      {reason && <p class="detail brief">{reason}</p>}
    </Row>
  ));
  const body = (
    <>
      <Heading title="Triggers" about="All that Steward has read, and what became of it.">
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
      </Heading>
      {rows.length > 0 ? (
        <ul class="card">{rows}</ul>
      ) : (
        <Empty title="Nothing read yet">
          Steward reads what happens from its first start on, and no history.
        </Empty>
      )}
      <Pager c={c} next={next} />
    </>
  );
  return { title: 'Triggers', body };
}

export async function triggerPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const triggers = await explain(db, c.req.param('id') ?? '');
  return {
    title: 'Trigger',
    body: triggers
      .slice(-1)
      .map((trigger) => <Account {...trigger} repository={scope.areSeveral ? trigger.repository : null} />),
  };
}

function canBeJudgedAgain({ kind, disposition, ticket, holdings, expired }: Explanation): boolean {
  const metTheGate = disposition === 'filtered' || disposition === 'decided';
  return (
    metTheGate &&
    (kind === 'message' || kind === 'ci') &&
    !ticket &&
    !expired &&
    holdings.every(({ state }) => state === 'returned' || state === 'dropped')
  );
}

const Account: FC<Explanation> = (trigger) => {
  const { id, url, headline, disposition, at, ticket, holdings, evals } = trigger;
  return (
    <>
      <Heading
        title={headline}
        about={
          <>
            <Badge state={disposition} /> {id} · <Ago at={at} />
          </>
        }
      >
        {isWebAddress(url) && (
          <Outside url={url} look="button">
            Open the thread
          </Outside>
        )}
        {canBeJudgedAgain(trigger) && <EvaluateAgain trigger={id} />}
      </Heading>
      <Section title="Disposition">
        <div class="card padded">
          <Facts
            of={{
              Reason: trigger.reason ?? 'It has not been treated yet.',
              Repository: trigger.repository,
              Standing: trigger.standing,
              Policy: trigger.policyVersion,
              Ticket: ticket && <TicketLink id={ticket} />,
              'Held by': holdings.map(({ ticket, state, reason }) => (
                <p>
                  <TicketLink id={ticket} />, {state}
                  {reason && `: ${reason}`}
                </p>
              )),
            }}
          />
        </div>
      </Section>
      {evals.length > 0 && (
        <Section title="Evals">
          <ol class="card">
            {evals.toReversed().map((judged) => (
              <li class="padded">
                <Judgement {...judged} />
              </li>
            ))}
          </ol>
        </Section>
      )}
    </>
  );
};

const Judgement: FC<DecisionView> = (judged) => {
  const { strength, at, reason, ticket, reply, assessment, policyVersion, promptRevision } = judged;
  return (
    <Facts
      of={{
        Decision: (
          <>
            <Verdict {...judged} /> on {strength} strength, <Ago at={at} />
          </>
        ),
        Reason: reason && <Written text={reason} />,
        Ticket: ticket && <TicketLink id={ticket} />,
        Reply: reply && <Written text={reply} />,
        Rules: assessment?.rules.map(({ id, matched, reason }) => (
          <Written text={`${id} ${matched ? 'matched' : 'did not match'}: ${reason}`} />
        )),
        Evidence: assessment?.evidence && <Written text={assessment.evidence} />,
        Notes: judged.memories.join(', '),
        Under: `Policy ${policyVersion}${promptRevision === null ? '' : `, prompt revision ${promptRevision}`}`,
      }}
    />
  );
};
