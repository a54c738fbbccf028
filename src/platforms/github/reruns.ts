import { z } from 'zod';
import type { FailedRun } from '../../domain/forge-action.ts';
import type { Rerunner } from '../forge-tools.ts';
import { answered, ForgeError, wellFormed } from '../shared/forge-error.ts';
import type { Client } from './client.ts';
import { understood } from './github-error.ts';
import {
  newestWorkflows,
  runSchema,
  stateOfRun,
  type WorkflowRun,
  workflowRunSchema,
} from './standing-checks.ts';

const fresh = { fresh: true };
/** A run that a person, a schedule or a release started may deploy. `dynamic` is GitHub's own scanning. */
const checkingEvents = /^(?:push|pull_request|pull_request_target|merge_group|dynamic)$/;

export function githubRerunner(client: Client): Rerunner {
  /** A job can fail long before its run ends. A run that could not start has no job to rerun. */
  async function hasFailedJob(run: WorkflowRun): Promise<boolean> {
    if (run.status === 'completed')
      return stateOfRun(run) === 'failed' && run.conclusion !== 'startup_failure';
    const jobs = wellFormed(runSchema, await client.list(`actions/runs/${run.id}/jobs`, fresh, 'jobs'));
    return jobs.some((job) => stateOfRun(job) === 'failed');
  }

  return {
    async failedRuns(commit) {
      const items = await client.list(
        'actions/runs',
        { ...fresh, query: { head_sha: commit } },
        'workflow_runs',
      );
      const failed: FailedRun[] = [];
      for (const run of newestWorkflows(
        understood(z.array(workflowRunSchema), items, 'list of workflow runs'),
      ))
        if (checkingEvents.test(run.event) && (await hasFailedJob(run)))
          failed.push({ id: run.id, attempt: run.run_attempt, name: run.name || run.path });
      return failed;
    },
    async stateOf({ id, attempt }) {
      const run = await client.get(workflowRunSchema, `actions/runs/${id}`, fresh).catch(lasting);
      if (run.run_attempt > attempt) return 'rerun';
      return run.status === 'completed' ? 'ended' : 'running';
    },
    async start({ id }, permit) {
      await client
        .inWriteLane(permit, (write) => write('POST', `actions/runs/${id}/rerun-failed-jobs`, {}))
        .catch(lasting);
    },
  };
}

/** A missing permission, or a run that is too old or was deleted. One that someone has just rerun is read again. */
function lasting(error: unknown): never {
  const isLasting = answered(error, 403, 404) && !/already running/i.test(error.message);
  throw isLasting ? new ForgeError(error.message, { kind: 'gone' }) : error;
}
