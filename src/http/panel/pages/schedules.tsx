import type { FC } from 'hono/jsx';
import ms from 'ms';
import {
  type FiringView,
  queryScheduleRuns,
  scheduleNamed,
  querySchedules,
} from '../../../app/queries/schedules.ts';
import { oneLine } from '../../../domain/markdown.ts';
import { Empty, Facts, Heading, Row, Section } from '../parts/blocks.tsx';
import { Action } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { RepositoryPicker } from '../parts/repository-filter.tsx';
import { Ago, Badge, Clock, Message, Outside, TicketLink, Written } from '../parts/text.tsx';
import { triggerPath } from './judgements.tsx';

const tones: Partial<Record<FiringView['outcome'], 'green' | 'red'>> = {
  delivered: 'green',
  declined: 'red',
};

const Outcome: FC<FiringView> = ({ outcome }) => <Badge state={outcome} tone={tones[outcome]} />;

const NextRun: FC<{ at: string }> = ({ at }) => {
  const left = Date.parse(at) - Date.now();
  return <time datetime={at}>{left < 60_000 ? 'within a minute' : `in ${ms(left, { long: true })}`}</time>;
};

const RunNow: FC<{ id: string }> = ({ id }) => <Action to={`/schedules/${id}/run`}>Run now</Action>;

export async function schedulesPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const schedules = await querySchedules(db, scope.keys);
  const rows = schedules.map(({ id, repository, instruction, nextRun, lastRun, isFailing }) => (
    <Row
      id={`schedule-${id}`}
      badge={
        isFailing ? <Badge state="failing" /> : lastRun ? <Outcome {...lastRun} /> : <Badge state="new" />
      }
      repository={scope.areSeveral && repository}
      meta={
        <>
          {lastRun && (
            <>
              ran <Ago at={lastRun.firedAt} /> ·{' '}
            </>
          )}
          next <NextRun at={nextRun} />
        </>
      }
      action={<RunNow id={id} />}
    >
      <a class="title" href={`/schedules/${id}`}>
        {id}
      </a>
      <p class="detail" dir="auto">
        {oneLine(instruction, 160)}
      </p>
    </Row>
  ));
  const body = (
    <>
      <Heading title="Schedules" about="Work that runs by the clock, as the settings file says.">
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
      </Heading>
      {rows.length > 0 ? (
        <ul class="card">{rows}</ul>
      ) : (
        <Empty title="No schedules">
          Add them under <code>schedules</code> in the settings file. They take effect when you save it.
        </Empty>
      )}
    </>
  );
  return { title: 'Schedules', body };
}

export async function schedulePage({ c, db }: PageVisit): Promise<PageView> {
  const schedule = await scheduleNamed(db, c.req.param('id') ?? '', undefined);
  const { id, repository, cron, timezone, nextRun, instruction } = schedule;
  const runs = await queryScheduleRuns(db, id, undefined);
  const facts = {
    Repository: repository,
    When: (
      <>
        <code>{cron}</code>, in {timezone}
      </>
    ),
    'Next run': (
      <>
        <NextRun at={nextRun} />, at <Clock at={nextRun} /> your time
      </>
    ),
    Instruction: <Written text={instruction} />,
  };
  const body = (
    <>
      <Heading title={id} about="To change it, edit the settings file.">
        <RunNow id={id} />
      </Heading>
      <div class="card padded">
        <Facts of={facts} />
      </div>
      <Section title="Runs">
        {runs.length > 0 ? (
          <ul class="card">
            {runs.map((run) => (
              <Run {...run} />
            ))}
          </ul>
        ) : (
          <Empty title="It has not run yet">Each run shows here, with what came of it.</Empty>
        )}
      </Section>
    </>
  );
  return { title: id, body };
}

const Run: FC<FiringView> = (run) => {
  const { time, firedAt, by, detail, trigger, ticket, pullRequest } = run;
  const meta = (
    <>
      {ticket && (
        <>
          <TicketLink id={ticket} /> ·{' '}
        </>
      )}
      {pullRequest && (
        <>
          <Outside url={pullRequest}>Pull request</Outside> ·{' '}
        </>
      )}
      <Ago at={firedAt} />
    </>
  );
  const title = by ? `Run by ${by}` : 'Run by the clock';
  return (
    <Row id={`run-${Date.parse(time)}`} badge={<Outcome {...run} />} meta={meta}>
      {trigger ? (
        <a class="title" href={triggerPath(trigger)}>
          {title}
        </a>
      ) : (
        <span class="title">{title}</span>
      )}
      {detail && (
        <p class="detail written" dir="auto">
          <Message text={oneLine(detail, 400)} />
        </p>
      )}
    </Row>
  );
};
