import { z } from 'zod';
import { type Check, type CheckState, checkStates } from '../shared/checks.ts';
import { stamp, text } from '../shared/items.ts';

export const runSchema = z.object({
  id: z.number(),
  name: text,
  status: text,
  conclusion: text,
  html_url: text,
});

export const checkRunSchema = runSchema.extend({
  started_at: stamp.nullish(),
  completed_at: stamp.nullish(),
  app: z.object({ slug: text }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z.object({ title: text, summary: text, text }).optional(),
});
export type CheckRunPayload = z.infer<typeof checkRunSchema>;

export const workflowRunSchema = runSchema.extend({
  workflow_id: z.number(),
  check_suite_id: z.number().optional(),
  path: text,
  event: text,
  run_attempt: z.number().default(1),
  created_at: stamp,
  run_started_at: stamp.nullish(),
  updated_at: stamp,
});
export type WorkflowRun = z.infer<typeof workflowRunSchema>;

export const checkSuiteSchema = z.object({
  conclusion: text,
  latest_check_runs_count: z.number(),
  app: z.object({ slug: text }).nullish(),
});

export const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: text,
  target_url: text,
  updated_at: stamp,
});

export function stateOfRun({ status, conclusion }: z.infer<typeof runSchema>): CheckState {
  if (status === 'waiting' || status === 'action_required') return 'undecided';
  return status === 'completed' ? (checkStates[conclusion] ?? 'undecided') : 'running';
}

// Which of a commit's many runs and statuses count.

export const isJob = ({ app }: CheckRunPayload): boolean => app?.slug === 'github-actions';

/** Workflows share job names, so a job replaces only that of the same workflow, for the same event. */
export function standingRuns(
  checkRuns: readonly CheckRunPayload[],
  workflowRuns: readonly WorkflowRun[],
  now: number,
): Check[] {
  const bySuite = new Map(workflowRuns.map((run) => [run.check_suite_id, run]));
  const workflowFor = ({ check_suite }: CheckRunPayload): WorkflowRun | undefined =>
    check_suite ? bySuite.get(check_suite.id) : undefined;
  const latest = new Set(newestWorkflows(workflowRuns));
  const standing = newest(checkRuns, (run) => checkKey(run, workflowFor(run))).filter((run) => {
    // A matrix job that was cancelled early has a name that the next run never uses.
    const home = workflowFor(run);
    return !home || latest.has(home) || stateOfRun(run) !== 'undecided';
  });

  const shown = new Set(standing.map((run) => `${workflowFor(run)?.id} ${stateOfRun(run)}`));
  // No job tells of a workflow that could not start, or that has yet to.
  const unshown = [...latest].filter((run) => {
    const state = stateOfRun(run);
    return state !== 'passed' && !shown.has(`${run.id} ${state}`) && !shown.has(`${run.id} running`);
  });
  return [...standing.map((run) => checkOfRun(run, workflowFor(run), now)), ...unshown.map(checkOfWorkflow)];
}

export function standingWorkflows(workflowRuns: readonly WorkflowRun[]): Check[] {
  return newestWorkflows(workflowRuns).map(checkOfWorkflow);
}

export const newestWorkflows = (runs: readonly WorkflowRun[]): WorkflowRun[] => newest(runs, workflowKey);

function workflowKey({ workflow_id, event }: WorkflowRun): string {
  return `${workflow_id} ${event}`;
}

/** A job whose workflow is unknown replaces no job of another run. */
function checkKey(run: CheckRunPayload, home: WorkflowRun | undefined): string {
  if (home) return `workflow ${workflowKey(home)} ${run.name}`;
  return isJob(run) ? `suite ${run.check_suite?.id} ${run.name}` : `app ${run.app?.slug} ${run.name}`;
}

/** A run that was skipped, as when a label starts the workflow again, stands beside the last result. */
function newest<T extends CheckRunPayload | WorkflowRun>(runs: readonly T[], keyOf: (run: T) => string): T[] {
  const standing = new Map<string, T>();
  for (const run of runs.toSorted((a, b) => a.id - b.id)) {
    standing.delete(`skipped ${keyOf(run)}`);
    standing.set(`${run.conclusion === 'skipped' ? 'skipped' : 'ran'} ${keyOf(run)}`, run);
  }
  return [...standing.values()];
}

/** A pull request's run tests a merge with the base, and keeps that merge when it is run again. */
function mergedAt(run: WorkflowRun | undefined): number | undefined {
  return run?.event.startsWith('pull_request') ? run.created_at : undefined;
}

function checkOfRun(run: CheckRunPayload, home: WorkflowRun | undefined, now: number): Check {
  const at = run.completed_at ?? run.started_at ?? now;
  return {
    run: `check ${run.id} ${run.completed_at}`,
    name: run.name,
    state: stateOfRun(run),
    began: mergedAt(home) ?? run.started_at ?? at,
    isOfPush: home?.event === 'push',
    at,
    url: run.html_url,
    description: [run.output?.title, run.output?.summary, run.output?.text].filter(Boolean).join('\n'),
    ...(isJob(run) && { job: run.id }),
  };
}

function checkOfWorkflow(run: WorkflowRun): Check {
  const how = run.conclusion === 'startup_failure' ? 'could not start' : 'failed outside its jobs';
  return {
    run: `workflow ${run.id} ${run.run_attempt}`,
    name: run.name || run.path,
    state: stateOfRun(run),
    began: mergedAt(run) ?? run.run_started_at ?? run.created_at,
    isOfPush: run.event === 'push',
    at: run.updated_at,
    url: run.html_url,
    description: `The workflow ${how}, so it has no log. The usual cause is a mistake in ${run.path}.`,
    workflowRun: run.id,
  };
}
