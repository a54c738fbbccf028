import type { Child, FC } from 'hono/jsx';
import { type Stats, queryStats, usualPeriod } from '../../../app/queries/stats.ts';
import { countInWords } from '../../../domain/count-in-words.ts';
import type { Figures } from '../../../domain/stats/tally.ts';
import * as words from '../../../domain/stats/words.ts';
import { inDollars } from '../../../domain/usage.ts';
import { Empty, Heading, Section, Table, Tiles } from '../parts/blocks.tsx';
import { Field, Filter } from '../parts/controls.tsx';
import type { PageView, PageVisit } from '../parts/frame.tsx';
import { Plot } from '../parts/plot.tsx';
import { RepositoryPicker, type RepositoryScope, scopedLink } from '../parts/repository-filter.tsx';

const periods = { '7d': '7 days', '30d': '30 days', '90d': '90 days', '52w': 'A year', all: 'All' };
const stepNames: Readonly<Record<number, string>> = { 1: 'day', 7: 'week', 28: '4 weeks', 364: '52 weeks' };

const times = [
  ['acknowledgement', 'timeToAcknowledgement'],
  ['pull request', 'timeToPullRequest'],
  ['merge', 'timeToMerge'],
] as const;

export async function statsPage({ c, db, scope }: PageVisit): Promise<PageView> {
  const [since = usualPeriod, until] = ['since', 'until'].map((name) => c.req.query(name) || undefined);
  const stats = await queryStats(db, { since, until, repositories: scope.keys });
  const period = { since, ...(until && { until }) };
  const body = (
    <>
      <Heading
        title="Stats"
        about={`What became of the tickets that were opened from ${stats.since} to ${stats.until}, in UTC. Times are medians, from the request.`}
      >
        {scope.areSeveral && <RepositoryPicker c={c} scope={scope} />}
      </Heading>
      <nav class="filters" aria-label="Period">
        {Object.entries(periods).map(([length, name]) => (
          <Filter to={scopedLink(scope, '/stats', { since: length })} chosen={length === since && !until}>
            {name}
          </Filter>
        ))}
      </nav>
      <Dates stats={stats} scope={scope} />
      {stats.requests === 0 ? (
        <Empty title="No ticket was opened in this period">Choose a longer one.</Empty>
      ) : (
        <>
          <Totals stats={stats} />
          <OverTime stats={stats} />
          {groupSection('Repository', stats.byRepository, ({ repository }) => (
            <a href={`/stats?${new URLSearchParams({ ...period, repository }).toString()}`}>{repository}</a>
          ))}
          {groupSection('Model', stats.byModel, ({ model }) => words.modelInWords(model))}
          {groupSection('Prompt revision', stats.byPromptRevision, ({ promptRevision: revision }) =>
            revision === null ? (
              words.revisionInWords(revision)
            ) : (
              <a href={`/prompts/revisions/${revision}`}>{words.revisionInWords(revision)}</a>
            ),
          )}
        </>
      )}
    </>
  );
  return { title: 'Stats', body, updateEvery: 60 };
}

const Dates: FC<{ stats: Stats; scope: RepositoryScope }> = ({ stats, scope }) => (
  <form id="dates" class="fields" action="/stats">
    {scope.written && <input type="hidden" name="repository" value={scope.written} />}
    <Field label="From">
      <input id="since" type="date" name="since" value={stats.since} />
    </Field>
    <Field label="To">
      <input id="until" type="date" name="until" value={stats.until} />
    </Field>
    <button class="button">Show</button>
  </form>
);

const Totals: FC<{ stats: Stats }> = ({ stats }) => (
  <Section title="In all" aside={<span class="meta">Cost: {words.totalCostInWords(stats)}</span>}>
    <Tiles
      of={{
        Requests: countInWords(stats.requests),
        Merged: countInWords(stats.merged),
        'Closed without merging': countInWords(stats.closed),
        'Cost per merge': words.costPerMergedInWords(stats),
      }}
    />
    <Tiles
      of={{
        ...Object.fromEntries(
          times.map(([name, field]) => [`To ${name}`, words.secondsInWords(stats[field].median)]),
        ),
        'Review rounds per merge': words.roundsInWords(stats),
      }}
    />
  </Section>
);

const OverTime: FC<{ stats: Stats }> = ({ stats: { overTime, stepDays } }) => {
  const steps = overTime.map(({ since }) => since);
  const of = (value: (figures: Figures) => number | null): (number | null)[] => overTime.map(value);
  return (
    <Section title="Over time" aside={<span class="meta">A bar for each {stepNames[stepDays]}</span>}>
      <div class="plots">
        <Plot
          {...{ title: 'Requests', steps, inWords: countInWords }}
          series={[{ name: 'requests', tone: 'green', values: of(({ requests }) => requests) }]}
        />
        <Plot
          {...{ title: 'Pull requests', steps, inWords: countInWords }}
          series={[
            { name: 'merged', tone: 'violet', values: of(({ merged }) => merged) },
            { name: 'closed', tone: 'red', isHollow: true, values: of(({ closed }) => closed) },
          ]}
        />
        <Plot
          {...{ title: 'Cost per merge', steps, inWords: inDollars }}
          series={[{ name: 'cost', tone: 'amber', values: of(({ costPerMerged }) => costPerMerged) }]}
        />
        {times.map(([name, field]) => (
          <Plot
            {...{ title: `Time to ${name}`, steps, inWords: words.secondsInWords }}
            series={[{ name, tone: 'blue', values: of((figures) => figures[field].median) }]}
          />
        ))}
        <Plot
          {...{ title: 'Review rounds per merge', steps, inWords: (rounds) => rounds.toFixed(1) }}
          series={[{ name: 'rounds', tone: 'amber', values: of(({ reviewRounds }) => reviewRounds) }]}
        />
      </div>
      <details id="plotted" class="version">
        <summary>The plots as a table</summary>
        {figuresTable('Opened', overTime, ({ since, until }) =>
          since === until ? since : `${since} to ${until}`,
        )}
      </details>
    </Section>
  );
};

function groupSection<Group extends Figures>(
  by: string,
  groups: readonly Group[],
  nameOf: (group: Group) => Child,
): Child {
  return <Section title={`By ${by.toLowerCase()}`}>{figuresTable(by, groups, nameOf)}</Section>;
}

function figuresTable<Group extends Figures>(
  by: string,
  groups: readonly Group[],
  nameOf: (group: Group) => Child,
): Child {
  const names = words.figureColumns.map(([name]) => name);
  const rows = groups.map((group) => ({
    cells: [nameOf(group), ...words.figureColumns.map(([, cell]) => cell(group))],
  }));
  return <Table label={`${by}, with its figures`} columns={[by, ...names]} figures={names} rows={rows} />;
}
