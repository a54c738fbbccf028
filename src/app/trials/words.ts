// A trial as the command line, the panel and the audit trail describe it.
import { secondsInWords } from '../../domain/stats/words.ts';
import { describeCost, inDollars } from '../../domain/usage.ts';
import { describeRouting } from '../../policy/routing.ts';
import type { CaseChange, Score } from './score.ts';
import type { TrialReport } from './trial.ts';

type Subject = Pick<TrialReport, 'cases' | 'total' | 'models' | 'promptRevision' | 'drafts'>;

export function describeTrial({ cases, total, models, promptRevision, drafts }: Subject): string {
  const what = `${total} ${cases === 'past' ? 'past request' : 'built-in case'}${total === 1 ? '' : 's'}`;
  const model = models.map((name) => name ?? "the agent's own model").join(', ');
  const draft = drafts.length > 0 ? ` and a draft of ${drafts.join(', ')}` : '';
  return `${what}, with ${model}, prompt revision ${promptRevision}${draft}`;
}

/** `router.price` is that of the router's own model, and never of one that is only tried. */
export const howToPrice =
  'Name it as router.model, with router.price, in the settings or in a copy of them that you give as --config.';

/** A past decision is not known to have been right, so there the figure says only how many stay as they were. */
export const accuracyName = ({ cases }: TrialReport): string => (cases === 'past' ? 'Unchanged' : 'Accuracy');
export const expectedName = ({ cases }: TrialReport): string => (cases === 'past' ? 'Was' : 'Expected');

export const describeAccuracy = ({ accuracy, right, of }: Score): string =>
  accuracy === null ? '-' : `${accuracy}% (${right} of ${of})`;

export const describeExpected = ({ expected }: CaseChange): string =>
  expected.map(describeRouting).join(' or ');

export const describeSpending = (report: TrialReport): string =>
  report.cost === null
    ? 'unknown'
    : `${describeCost(report) || inDollars(0)}, of at most ${inDollars(report.maxCost)}`;

/** A row of a table, with a cell for what was tried and, in a comparison, one for what is in force. */
function row({ score, inForce }: TrialReport, name: string, cell: (score: Score) => string): string[] {
  return [name, cell(score), ...(inForce ? [cell(inForce)] : [])];
}

export const scoreRows = (report: TrialReport): string[][] => [
  row(report, accuracyName(report), describeAccuracy),
  row(report, 'Median time', ({ medianSeconds }) => secondsInWords(medianSeconds)),
  row(report, 'Slowest', ({ slowestSeconds }) => secondsInWords(slowestSeconds)),
  row(report, 'Cost', (score) => describeCost(score) || '-'),
];

export function detailRows(report: TrialReport): string[][] {
  const { fields, groups } = report.score;
  const share = (found?: { right: number; of: number }): string =>
    found?.of ? `${found.right} of ${found.of}` : '-';
  return [
    ...fields.map(({ field }, index) => row(report, `Field ${field}`, (score) => share(score.fields[index]))),
    ...groups.map(({ group }, index) => row(report, `In ${group}`, (score) => share(score.groups[index]))),
  ];
}
