import type { Child, FC } from 'hono/jsx';
import type { CaseChange } from '../../../app/trials/score.ts';
import type { TrialReport } from '../../../app/trials/trial.ts';
import { requireTrials } from '../../../app/trials/trials.ts';
import * as words from '../../../app/trials/words.ts';
import { secondsInWords } from '../../../domain/stats/words.ts';
import { describeRouting } from '../../../policy/routing.ts';
import { Empty, Facts, Heading, Row, Section, Table } from '../parts/blocks.tsx';
import { Action, Field } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Ago, Badge, capitalised, Message, Outside, Written } from '../parts/text.tsx';

export function trialsPage({ service, settings }: PageVisit): Promise<PageView> {
  const reports = service?.trials.reports() ?? [];
  const body = (
    <>
      <Heading
        title="Eval"
        about={
          <>
            How well a model routes. A trial costs money, and changes nothing. To try a draft, open a{' '}
            <a href="/prompts">prompt's editor</a>.
          </>
        }
      />
      <form id="trial" class="form card padded" method="post" action="/eval">
        <Field label="Cases">
          <select id="cases" name="cases">
            <option value="builtIn">The built-in cases</option>
            <option value="past">Past requests</option>
          </select>
        </Field>
        <Field label="Model" hint="With another than the router's, each built-in case is judged by both.">
          <input id="model" name="model" placeholder={settings.router.model} spellcheck={false} />
        </Field>
        <Field label="How many" hint="By default all built-in cases, or the last 50 requests.">
          <input id="limit" name="limit" type="number" min={1} />
        </Field>
        <Field label="Stop at this cost" hint="In US dollars.">
          <input id="max-cost" name="maxCost" type="number" min={0.01} step="any" placeholder="5" />
        </Field>
        <div class="buttons">
          <button class="button primary">Start a trial</button>
        </div>
      </form>
      <Section title="Trials">
        {reports.length === 0 ? (
          <Empty title="No trial yet">Steward keeps them until it is restarted.</Empty>
        ) : (
          <ul class="card">
            {reports.map((report) => (
              <Row
                id={`trial-${report.id}`}
                badge={<Badge state={report.state} />}
                meta={<Ago at={report.startedAt} />}
              >
                <a class="title" href={`/eval/${report.id}`}>
                  {words.describeTrial(report)}
                </a>
                <p class="detail">
                  {words.accuracyName(report)}: {words.describeAccuracy(report.score)}
                </p>
              </Row>
            ))}
          </ul>
        )}
      </Section>
    </>
  );
  return Promise.resolve({ title: 'Eval', body });
}

export function trialPage({ c, service }: PageVisit): Promise<PageView> {
  const report = requireTrials(service).report(c.req.param('id') ?? '');
  const { id, state, reason, done, total, drafts, changes, skipped, inForce } = report;
  const columns = inForce ? ['Tried', 'In force'] : ['Tried'];
  const scoreTable = (label: string, rows: string[][]): Child => (
    <Table
      label={label}
      columns={['Figure', ...columns]}
      figures={columns}
      rows={rows.map((cells) => ({ cells }))}
    />
  );
  const body = (
    <>
      <Heading title={`Trial ${id}`} about={`${capitalised(words.describeTrial(report))}.`}>
        {drafts.map((name) => (
          <a class="button" href={`/prompts/${name}`}>
            Back to the draft of {name}
          </a>
        ))}
        {state === 'running' && (
          <Action to={`/eval/${id}/stop`} look="danger">
            Stop
          </Action>
        )}
      </Heading>
      {reason && (
        <p id="stopped" class="callout amber">
          <strong>Not every case was judged.</strong> <Message text={reason} />
        </p>
      )}
      <div id="progress" class="trial-progress card padded">
        <Badge state={state} />
        <progress max={total} value={done} aria-label="Cases done" />
        <span>
          {done} of {total} cases in {secondsInWords(report.seconds)}. Cost: {words.describeSpending(report)}.
        </span>
      </div>
      {report.score.of > 0 && (
        <>
          <Section title="Score">
            {scoreTable('The score', words.scoreRows(report))}
            <details id="in-detail" class="version">
              <summary>By field and by group</summary>
              {scoreTable('The score by field and by group', words.detailRows(report))}
            </details>
          </Section>
          <Section title="Decisions that differ">
            {changes.length === 0 ? (
              <Empty title={state === 'running' ? 'None so far' : 'None'}>
                Each came out as {report.cases === 'past' ? 'it did then' : 'expected'}.
              </Empty>
            ) : (
              <ul class="card">
                {changes.map((change) => (
                  <Change report={report} change={change} />
                ))}
              </ul>
            )}
          </Section>
        </>
      )}
      {skipped.length > 0 && (
        <Section title="Skipped">
          <ul class="card">
            {skipped.map((each) => (
              <Row badge={<Badge state="skipped" />}>
                <Outside url={each.url}>{each.case}</Outside>
                <Written text={each.reason} />
              </Row>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
  return Promise.resolve({ title: `Trial ${id}`, body });
}

const Change: FC<{ report: TrialReport; change: CaseChange }> = ({ report, change }) => (
  <Row id={`case-${change.case}`} badge={<Verdict report={report} change={change} />} meta={change.case}>
    <Outside url={change.url} look="title">
      <bdi>{change.headline}</bdi>
    </Outside>
    <Facts
      of={{
        [words.expectedName(report)]: words.describeExpected(change),
        'In force': change.inForce && describeRouting(change.inForce),
        Decided: describeRouting(change.decided),
        Because: <Written text={change.reason} />,
      }}
    />
  </Row>
);

const Verdict: FC<{ report: TrialReport; change: CaseChange }> = ({ report, change }) => {
  if (report.cases === 'past') return <Badge state="changed" />;
  return change.wrongFields.length > 0 ? (
    <Badge state="wrong" tone="red" />
  ) : (
    <Badge state="right" tone="green" />
  );
};

/** For a prompt's editor, whose form they send. */
export const TryButtons: FC<{ part: string }> = ({ part }) => (
  <>
    {Object.entries({ builtIn: 'the built-in cases', past: 'past requests' }).map(([cases, name]) => (
      <button
        class="button"
        formaction={`/prompts/${part}/try`}
        name="cases"
        value={cases}
        data-keeps-draft
        data-confirm={`Try this text on ${name}? Nothing is saved. It takes some minutes, and stops at a cost of $5.`}
      >
        Try on {name}
      </button>
    ))}
  </>
);
