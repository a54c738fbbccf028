import { nextId, stored, type CheckRun, type WorkflowRun } from './records.ts';
import type { Repository } from './repository.ts';

/** Those of its latest attempt. */
export const jobsOf = ({ checkRuns }: Repository, run: WorkflowRun) => [
  ...new Map(checkRuns.filter(({ suite }) => suite === run.suite).map((job) => [job.name, job])).values(),
];

export const workflowRunOf = ({ workflowRuns }: Repository, job: CheckRun) =>
  workflowRuns.find(({ suite }) => suite === job.suite);

export function startWorkflow(repository: Repository, sha: string, name: string, event: string) {
  const branch = [...repository.branches].find(([, head]) => head === sha)?.[0] ?? null;
  const run: WorkflowRun = { ...stored(), suite: nextId(), sha, name, event, branch };
  repository.workflowRuns.push(run);
  return run;
}

/** A job joins its workflow's newest run, unless that run has had a job of this name. */
export function runForJob(repository: Repository, sha: string, job: string, workflow: string, event: string) {
  const newest = repository.workflowRuns.findLast(
    (run) => run.sha === sha && run.name === workflow && run.event === event,
  );
  const joins = newest && !newest.ending && !jobsOf(repository, newest).some(({ name }) => name === job);
  return joins ? newest : startWorkflow(repository, sha, workflow, event);
}

const WORST_FIRST = ['failure', 'timed_out', 'cancelled', 'action_required', 'success', 'neutral', 'skipped'];

export function progressOf(
  repository: Repository,
  run: WorkflowRun,
): Pick<CheckRun, 'status' | 'conclusion'> {
  if (run.ending) return { status: 'completed', conclusion: run.ending };
  const jobs = jobsOf(repository, run);
  const conclusion = WORST_FIRST.find((worst) => jobs.some((job) => job.conclusion === worst));
  const open = jobs.filter((job) => !job.conclusion);
  if (conclusion && open.length === 0) return { status: 'completed', conclusion };
  const status = (open.find((job) => job.status !== 'waiting') ?? open.at(0))?.status ?? 'queued';
  return { status, conclusion: null };
}
