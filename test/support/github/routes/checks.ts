import { z } from 'zod';
import { created, invalid, noContent, ok, refuse } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { page, shown } from '../http/lists.ts';
import { checkRunJson, jobJson, workflowRunJson } from '../json/ci.ts';
import { nextId, stamp, stored, type CheckRun } from '../state/records.ts';
import { jobsOf, progressOf, runForJob, startWorkflow } from '../state/workflows.ts';
import { ACTIONS } from '../state/world.ts';

const progress = z.object({
  name: z.string().optional(),
  status: z.enum(['queued', 'in_progress', 'completed', 'waiting', 'requested', 'pending']).optional(),
  conclusion: z
    .enum(['success', 'failure', 'neutral', 'cancelled', 'skipped', 'timed_out', 'action_required'])
    .optional(),
  details_url: z.url().optional(),
  output: z.object({ title: z.string(), summary: z.string(), text: z.string().optional() }).optional(),
});

/** `workflow` and `event` are the stand-in's own, for a job of Actions. By default a job has a workflow to itself. */
const newCheckRun = progress.extend({
  name: z.string(),
  head_sha: z.string(),
  workflow: z.string().optional(),
  event: z.string().default('push'),
});

const runWithoutJobs = z.object({
  workflow: z.string(),
  head_sha: z.string(),
  event: z.string().default('push'),
  conclusion: z.enum(['startup_failure', 'failure', 'action_required']).optional(),
});

function advance(run: CheckRun, input: z.infer<typeof progress>) {
  if (input.status === 'completed' && !input.conclusion) {
    invalid('CheckRun', { field: 'conclusion', code: 'missing_field' });
  }
  run.name = input.name ?? run.name;
  run.status = input.conclusion ? 'completed' : (input.status ?? run.status);
  run.conclusion = run.status === 'completed' ? (input.conclusion ?? run.conclusion) : null;
  run.detailsUrl = input.details_url ?? run.detailsUrl;
  run.output = input.output ?? run.output;
  run.updatedAt = stamp();
}

const isJob = (run: CheckRun) => run.creator.login === ACTIONS;
const jobs = (call: Call) => call.repository.checkRuns.filter(isJob);
const runOf = (call: Call) => call.find(call.repository.workflowRuns, 'run_id');
const checkRunOf = (call: Call) => call.find(call.repository.checkRuns, 'check_run_id');

export const checkRoutes: Routes = {
  'POST /repos/{owner}/{repo}/check-runs': (call) => {
    const { repository, actor: creator } = call;
    call.require('write');
    const input = call.input('CheckRun', newCheckRun);
    const sha = call.commit(input.head_sha);
    // An app has one suite for a commit; Actions has one for each workflow run.
    const sibling =
      creator.login === ACTIONS
        ? runForJob(repository, sha, input.name, input.workflow ?? input.name, input.event)
        : repository.checkRuns.find((old) => old.sha === sha && old.creator === creator);
    const run: CheckRun = {
      ...stored(),
      ...{ sha, creator, name: input.name, suite: sibling?.suite ?? nextId() },
      ...{ status: 'queued', conclusion: null, output: {}, log: '' },
    };
    advance(run, input);
    repository.checkRuns.push(run);
    call.world.events.checkRun(repository, run);
    return created(checkRunJson(repository, run));
  },

  'GET /repos/{owner}/{repo}/check-runs/{check_run_id}': (call) =>
    ok(checkRunJson(call.repository, checkRunOf(call))),

  'PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}': (call) => {
    const run = checkRunOf(call);
    call.require('write');
    advance(run, call.input('CheckRun', progress));
    call.world.events.checkRun(call.repository, run);
    return ok(checkRunJson(call.repository, run));
  },

  'GET /repos/{owner}/{repo}/commits/{ref}/check-runs': (call) => {
    const { filter, check_name: name, status } = call.query;
    const sha = call.commit(call.params.ref);
    const all = shown(call, call.repository.checkRuns).filter((run) => run.sha === sha);
    // "Latest" holds within a suite only, so a superseded workflow run is still listed.
    const latest = [...new Map(all.map((run) => [`${run.suite} ${run.name}`, run])).values()];
    const runs = (filter === 'all' ? all : latest)
      .filter((run) => (!name || run.name === name) && (!status || run.status === status))
      .sort((a, b) => b.id - a.id);
    return page(call, runs, (run) => checkRunJson(call.repository, run), 'check_runs');
  },

  /** A workflow run with no job, and so no check run: it ended before it had one, or else it is queued. */
  'POST /repos/{owner}/{repo}/stand-in/workflow-runs': (call) => {
    call.require('write');
    const { workflow, head_sha, event, conclusion } = call.input('WorkflowRun', runWithoutJobs);
    const run = startWorkflow(call.repository, call.commit(head_sha), workflow, event);
    run.ending = conclusion;
    if (conclusion) call.world.events.workflowRun(call.repository, run, call.actor);
    return noContent;
  },

  'GET /repos/{owner}/{repo}/actions/runs': (call) => {
    const { head_sha: sha, branch, status } = call.query;
    const runs = shown(call, call.repository.workflowRuns)
      .filter((run) => !sha || run.sha === sha)
      .map((run) => workflowRunJson(call.repository, run))
      .filter((run) => !branch || run.head_branch === branch)
      .filter((run) => !status || [run.status, run.conclusion].includes(status));
    return page(call, runs.reverse(), (run) => run, 'workflow_runs');
  },

  'GET /repos/{owner}/{repo}/actions/runs/{run_id}': (call) =>
    ok(workflowRunJson(call.repository, runOf(call))),

  'GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs': (call) =>
    page(call, jobsOf(call.repository, runOf(call)), (job) => jobJson(call.repository, job), 'jobs'),

  /** The run keeps its id and its suite, and each job that runs again gets a new id. */
  'POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs': (call) => {
    const { repository } = call;
    call.require('write');
    const run = runOf(call);
    if (progressOf(repository, run).status !== 'completed') refuse(403, 'This workflow is already running');
    const failed = jobsOf(repository, run).filter(({ conclusion }) =>
      /failure|timed_out|cancelled/.test(conclusion),
    );
    if (failed.length === 0) refuse(403, 'This workflow run cannot be retried');
    run.attempt = (run.attempt ?? 1) + 1;
    for (const job of failed) {
      const again: CheckRun = {
        ...job,
        ...stored(),
        status: 'queued',
        conclusion: null,
        output: {},
        log: '',
      };
      repository.checkRuns.push(again);
      call.world.events.checkRun(repository, again);
    }
    return created({});
  },

  'GET /repos/{owner}/{repo}/actions/jobs/{job_id}': (call) =>
    ok(jobJson(call.repository, call.find(jobs(call), 'job_id'))),

  'GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs': (call) => {
    const job = call.find(jobs(call), 'job_id');
    if (!job.conclusion) refuse(404, 'Not Found');
    return { status: 302, headers: { location: `${call.world.url}/job-logs/${job.id}` } };
  },
};
