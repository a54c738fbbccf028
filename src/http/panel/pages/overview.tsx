import type { Child, FC } from 'hono/jsx';
import {
  openTickets,
  type RunnerView,
  slotsInWords,
  type SlotUse,
  slotUseOf,
  type TicketSummary,
  usageToday,
} from '../../../app/queries/index.ts';
import { problemTitles } from '../../../app/queries/problem-titles.ts';
import { repositoriesInWords } from '../../../config/repository.ts';
import { needsPerson } from '../../../domain/stage.ts';
import { describeUsage } from '../../../domain/usage.ts';
import type { Problem } from '../../../ledger/problems.ts';
import { Empty, Heading, Row, Section } from '../parts/blocks.tsx';
import { Action, EvaluateAgain } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { NeedRow } from '../parts/needs.tsx';
import { RepositoryPicker, scopedLink } from '../parts/repository-filter.tsx';
import { Badge, figure, isWebAddress, Message, Outside } from '../parts/text.tsx';
import { waitFingerprint } from '../seen.ts';
import { triggerPath } from './judgements.tsx';
import { TicketRow } from './tickets.tsx';

/** Of each stage, and of the problems. */
const mostShown = 10;

export async function overviewPage({
  c,
  db,
  settings,
  scope,
  problems,
  stages,
  otherNeeds,
  needs,
}: PageVisit): Promise<PageView> {
  const tickets = await openTickets(db, mostShown, scope.keys);
  const waiting = tickets.filter((ticket) => ticket.needsPerson);
  const inHand = tickets.filter((ticket) => !ticket.needsPerson);
  const { slots, runners } = await slotUseOf(db, settings.maxWorkers);
  const used = describeUsage(await usageToday(db));
  const others = await Promise.all(
    otherNeeds
      .filter(({ count }) => count > 0)
      .map(async (each) => ({ ...each, first: await each.source.first(db, scope.keys, mostShown) })),
  );
  const spread = runners.length > 1;
  const title =
    needs === 0 ? 'Nothing needs you' : `${figure(needs)} ${needs === 1 ? 'thing needs' : 'things need'} you`;
  const body = (
    <>
      <Heading title={title}>{scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}</Heading>
      {problems.length > 0 && <Problems problems={problems} />}
      {waiting.length > 0 && (
        <Section title="Waiting for a person">
          <ul class="card">
            {waiting.map((ticket) => (
              <TicketRow ticket={ticket} withRepository={scope.areSeveral} action={nextStep(ticket)} />
            ))}
            <Rest scope={scope} stages={stages.filter(({ stage }) => needsPerson(stage))} />
          </ul>
        </Section>
      )}
      {others.map(({ source, count, first }) => (
        <Section title={source.title}>
          <ul class="card">
            {first.map((need) => (
              <NeedRow need={need} withRepository={scope.areSeveral} />
            ))}
            {count > first.length && (
              <li class="rest">
                <a href={scopedLink(scope, source.path)}>{figure(count - first.length)} more</a>
              </li>
            )}
          </ul>
        </Section>
      ))}
      {inHand.length > 0 && (
        <Section title="In hand" aside={<Slots {...slots} />}>
          <ul class="card">
            {inHand.map((ticket) => (
              <TicketRow ticket={ticket} withRepository={scope.areSeveral} withRunner={spread} />
            ))}
            <Rest scope={scope} stages={stages.filter(({ stage }) => !needsPerson(stage))} />
          </ul>
          {spread && <Runners runners={runners} />}
        </Section>
      )}
      {tickets.length === 0 && (
        <Empty title="No open tickets">
          Mention Steward's account in an issue of {repositoriesInWords(settings)}, or run{' '}
          <code>steward ask "Fix the typo in the README"</code>
        </Empty>
      )}
      {used && <p class="detail">Today (UTC): {used}.</p>}
    </>
  );
  return { title: 'Overview', body };
}

function nextStep(ticket: TicketSummary): Child {
  const { id, stage, waitingFor } = ticket;
  if (stage === 'question')
    return (
      <a class="button primary" href={`/tickets/${id}#message`}>
        Answer
      </a>
    );
  // A line of the list is too little to approve a plan by.
  if (stage === 'approval' && ticket.planToApprove)
    return (
      <a class="button primary" href={`/tickets/${id}#standing`}>
        Read the plan
      </a>
    );
  if (stage === 'review')
    return (
      isWebAddress(waitingFor) && (
        <Outside url={waitingFor} look="button">
          Review
        </Outside>
      )
    );
  return (
    <Action
      to={`/tickets/${id}/${stage === 'approval' ? 'approve' : 'retry'}`}
      fields={{ seen: waitFingerprint(ticket) }}
    >
      {stage === 'approval' ? 'Approve' : 'Retry'}
    </Action>
  );
}

function remedy(kind: Problem['kind'], trigger: string | undefined): Child {
  if (kind !== 'secondSteward') return trigger && <EvaluateAgain trigger={trigger} />;
  return (
    <Action
      to="/resume"
      confirm="Has the other Steward been stopped? This one then takes requests, even if it was paused."
    >
      Resume this one
    </Action>
  );
}

const Problems: FC<{ problems: Problem[] }> = ({ problems }) => (
  <Section title="Problems">
    <ul class="card alarming">
      {problems.slice(0, mostShown).map(({ kind, message, trigger }) => (
        <Row id={trigger} badge={<Badge state="problem" />} action={remedy(kind, trigger)}>
          {trigger ? (
            <a class="title" href={triggerPath(trigger)}>
              {problemTitles[kind]}
            </a>
          ) : (
            <span class="title">{problemTitles[kind]}</span>
          )}
          <p class="detail written">
            <Message text={message} />
          </p>
        </Row>
      ))}
      {problems.length > mostShown && (
        <li class="rest">
          And {figure(problems.length - mostShown)} more, which <code>steward status</code> lists.
        </li>
      )}
    </ul>
  </Section>
);

const Rest: FC<Pick<PageVisit, 'scope' | 'stages'>> = ({ scope, stages }) => (
  <>
    {stages
      .filter(({ count }) => count > mostShown)
      .map(({ stage, count }) => (
        <li class="rest">
          <a href={scopedLink(scope, '/tickets', { stage })}>
            {figure(count - mostShown)} more in the stage {stage}
          </a>
        </li>
      ))}
  </>
);

const Slots: FC<SlotUse['slots']> = ({ held, max }) => (
  <span class="slots">
    <progress value={held} max={max ?? held} aria-hidden="true"></progress>
    {slotsInWords({ held, max })}
  </span>
);

const Runners: FC<{ runners: RunnerView[] }> = ({ runners }) => (
  <ul class="runners" aria-label="Runners">
    {runners.map((runner) => (
      <li>
        <strong>{runner.name}</strong> {runner.present ? slotsInWords(runner) : 'away'}
      </li>
    ))}
  </ul>
);
