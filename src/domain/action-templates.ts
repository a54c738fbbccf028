// What Steward says to people about labels, reruns, review threads and triage.
import type { FailedRun, ForgeAction } from './forge-action.ts';
import { code, fenced } from './markdown.ts';

const listed = (names: readonly string[]): string => names.map(code).join(', ');

export const addressedIn = (commit: string, text: string): string =>
  `Addressed in ${commit.slice(0, 7)}. ${text}`.trim();

export const looksFlaky = (commit: string, runs: readonly FailedRun[]): string =>
  `${listed(runs.map(({ name }) => name))} still fails on ${commit.slice(0, 7)}, and I have no rerun left for that commit. ` +
  'I see no cause in this change, so the test looks flaky or broken elsewhere, and I am changing no code for it. ' +
  'If you think that the change is at fault, say so here.';

export function actionRefused(action: Exclude<ForgeAction, { kind: 'resolution' }>, reason: string): string {
  const what =
    action.kind === 'labels'
      ? `set ${listed(action.labels)}`
      : `rerun ${code(action.run.name)}, so a person has to`;
  return `I could not ${what}.\n\n${fenced(reason)}`;
}

/** Empty if there is nothing to say. Labels show by themselves, so only someone who asked is told of them. */
export function triaged(
  {
    labels,
    duplicates,
    question,
  }: { labels: readonly string[]; duplicates: readonly string[]; question?: string },
  wasAsked: boolean,
): string {
  return [
    wasAsked && labels.length > 0 && `Labelling this ${listed(labels)}.`,
    duplicates.length > 0 &&
      `This may be a duplicate of:\n\n${duplicates.map((url) => `- ${url}`).join('\n')}`,
    question,
  ]
    .filter(Boolean)
    .join('\n\n');
}
