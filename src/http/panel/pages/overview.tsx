import type { Child, FC } from 'hono/jsx';
import {
  openTickets,
  querySlotUse,
  ticketSummary,
  type TicketSummary,
  usageToday,
} from '../../../app/queries/index.ts';
import { repositoriesInWords } from '../../../config/repository.ts';
import { pendingPlan } from '../../../domain/approval.ts';
import { needsPerson, type Stage } from '../../../domain/stage.ts';
import { describeUsage } from '../../../domain/usage.ts';
import { readTicket } from '../../../ledger/tickets.ts';
import { usageTodayIn } from '../../../ledger/usage.ts';
import { Empty, Heading, Section, sectionId } from '../parts/blocks.tsx';
import { Action, Filter } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { NeedRow } from '../parts/needs.tsx';
import { Problems } from '../parts/problems.tsx';
import { RepositoryPicker, scopedLink } from '../parts/repository-filter.tsx';
import { Runners, Slots } from '../parts/slots.tsx';
import { figure, isWebAddress, Outside, Written } from '../parts/text.tsx';
import { waitFingerprint } from '../seen.ts';
import { TicketRow } from './tickets.tsx';

/** Of each stage, of each other kind of need, and of the problems. */
const mostShown = 10;
/** A longer one is read, and approved, on its ticket's page. Nothing of one that is shown is out of sight. */
const longestPlan = { characters: 700, lines: 12 };

/** A section of the page. */
interface NeedGroup {
  readonly title: string;
  readonly count: number;
  readonly rows: Child;
}

export async function overviewPage(visit: PageVisit): Promise<PageView> {
  const { c, db, settings, scope, problems, needs } = visit;
  const tickets = await Promise.all(
    (await openTickets(db, mostShown, scope.keys)).map((each) => withPlan(visit, each)),
  );
  const { slots, runners } = await querySlotUse(db, settings.maxWorkers);
  const used = describeUsage(await (scope.keys ? usageTodayIn(db, scope.keys) : usageToday(db)));
  const spread = runners.length > 1;
  const group = (title: string, has: (stage: Stage) => boolean): NeedGroup =>
    ticketGroup(visit, title, has, tickets, spread);
  // Work that stands still comes before work that is done but for a review.
  const groups = [
    group('Waiting for a person', (stage) => needsPerson(stage) && stage !== 'review'),
    group('Ready for review', (stage) => stage === 'review'),
    ...(await otherGroups(visit)),
  ].filter(({ count }) => count > 0);
  const inHand = group('In hand', (stage) => !needsPerson(stage));
  const all = [{ title: 'Problems', count: problems.length }, ...groups, inHand].filter(
    ({ count }) => count > 0,
  );
  const title =
    needs === 0 ? 'Nothing needs you' : `${figure(needs)} ${needs === 1 ? 'thing needs' : 'things need'} you`;
  const body = (
    <>
      <Heading title={title}>{scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}</Heading>
      {needs > mostShown && all.length > 1 && (
        <nav class="filters contents" id="contents" aria-label="On this page">
          {all.map(({ title, count }) => (
            <Filter to={`#${sectionId(title)}`} chosen={false} count={count}>
              {title}
            </Filter>
          ))}
        </nav>
      )}
      {problems.length > 0 && <Problems problems={problems} mostShown={mostShown} />}
      {groups.map(({ title, rows }) => (
        <Section title={title}>
          <ul class="card">{rows}</ul>
        </Section>
      ))}
      {inHand.count > 0 && (
        <Section title={inHand.title} aside={<Slots {...slots} />}>
          <ul class="card">{inHand.rows}</ul>
          {spread && <Runners runners={runners} />}
        </Section>
      )}
      {tickets.length === 0 && (
        <Empty title="No open tickets">
          Mention Steward's account in an issue of {repositoriesInWords(settings)}, or{' '}
          <a href={scopedLink(scope, '/ask')}>ask for work here</a>.
        </Empty>
      )}
      {used && (
        <p class="detail">
          Today (UTC){scope.written && `, in ${scope.written}`}: {used}.
        </p>
      )}
    </>
  );
  return { title: 'Overview', body };
}

type ListedTicket = TicketSummary & { readonly shownPlan?: string };

/** A line of the list is too little to approve a plan by. */
async function withPlan({ db }: PageVisit, listed: TicketSummary): Promise<ListedTicket> {
  if (listed.stage !== 'approval' || !listed.planToApprove) return listed;
  const whole = await ticketSummary(db, listed.id);
  const plan = pendingPlan(await readTicket(db, listed.id));
  if (!plan || whole.stage !== 'approval' || plan.number !== whole.planToApprove) return listed;
  const fits =
    plan.text.length <= longestPlan.characters && plan.text.split('\n').length <= longestPlan.lines;
  return fits ? { ...whole, shownPlan: plan.text } : listed;
}

function ticketGroup(
  { scope, stages }: PageVisit,
  title: string,
  has: (stage: Stage) => boolean,
  tickets: readonly ListedTicket[],
  areRunnersSeveral: boolean,
): NeedGroup {
  const counts = stages.filter(({ stage }) => has(stage));
  const rows = (
    <>
      {tickets
        .filter(({ stage }) => has(stage))
        .map((ticket) => (
          <TicketRow
            ticket={ticket}
            withRepository={scope.areSeveral}
            withRunner={areRunnersSeveral && !ticket.needsPerson}
            action={ticket.needsPerson && nextStep(ticket)}
            detail={ticket.shownPlan ? <Plan text={ticket.shownPlan} /> : undefined}
          />
        ))}
      {counts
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
  return { title, count: counts.reduce((sum, { count }) => sum + count, 0), rows };
}

function otherGroups({ db, scope, otherNeeds }: PageVisit): Promise<NeedGroup[]> {
  const groups = otherNeeds.map(async ({ source, count }) => {
    const first = count > 0 ? await source.first(db, scope.keys, mostShown) : [];
    const rows = (
      <>
        {first.map((need) => (
          <NeedRow need={need} withRepository={scope.areSeveral} />
        ))}
        {count > first.length && (
          <li class="rest">
            <a href={scopedLink(scope, source.path)}>{figure(count - first.length)} more</a>
          </li>
        )}
      </>
    );
    return { title: source.title, count, rows };
  });
  return Promise.all(groups);
}

const Plan: FC<{ text: string }> = ({ text }) => (
  <div class="plan">
    <Written text={text} />
  </div>
);

function nextStep(ticket: ListedTicket): Child {
  const { id, stage, waitingFor, planToApprove, shownPlan } = ticket;
  const link = (to: string, label: string): Child => (
    <a class="button primary" href={`/tickets/${id}#${to}`}>
      {label}
    </a>
  );
  if (stage === 'question') return link('message', 'Answer');
  if (stage === 'approval' && planToApprove && !shownPlan) return link('standing', 'Read the plan');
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
      look={shownPlan ? 'primary' : undefined}
    >
      {stage === 'approval' ? 'Approve' : 'Retry'}
    </Action>
  );
}
