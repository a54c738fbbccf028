import type { CheckRun, Status, WorkflowRun } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import { jobsOf, progressOf, workflowRunOf } from '../state/workflows.ts';
import { nodeId, urlFields, userJson, userOrGhostJson } from './accounts.ts';
import { repositoryJson } from './repository.ts';

export function statusJson({ apiUrl, world }: Repository, status: Status) {
  return {
    id: status.id,
    node_id: nodeId('SC', status.id),
    url: `${apiUrl}/statuses/${status.sha}`,
    avatar_url: null,
    state: status.state,
    context: status.context,
    description: status.description,
    target_url: status.targetUrl,
    creator: userJson(world, status.creator),
    created_at: status.createdAt,
    updated_at: status.updatedAt,
  };
}

function appJson({ world, owner, createdAt }: Repository, { creator }: CheckRun) {
  const slug = creator.login.replace('[bot]', '');
  const page = `${world.url}/apps/${slug}`;
  return {
    ...{ id: creator.id, node_id: nodeId('A', creator.id), slug, name: slug, description: null },
    ...{ owner: userOrGhostJson(world, owner), external_url: page, html_url: page },
    ...{ permissions: {}, events: [], created_at: createdAt, updated_at: createdAt },
  };
}

/** A job of Actions is a check run, and shares its id. */
function progressJson(repository: Repository, run: CheckRun) {
  const home = workflowRunOf(repository, run);
  return {
    id: run.id,
    node_id: nodeId('CR', run.id),
    name: run.name,
    head_sha: run.sha,
    status: run.status,
    conclusion: run.conclusion,
    html_url: `${repository.webUrl}/${home ? `actions/runs/${home.id}/job` : 'runs'}/${run.id}`,
    started_at: run.createdAt,
    completed_at: run.conclusion ? run.updatedAt : null,
  };
}

export function checkRunJson(repository: Repository, run: CheckRun) {
  const url = `${repository.apiUrl}/check-runs/${run.id}`;
  const progress = progressJson(repository, run);
  return {
    ...progress,
    url,
    details_url: run.detailsUrl ?? progress.html_url,
    external_id: '',
    check_suite: { id: run.suite },
    output: {
      ...{ title: null, summary: null, text: null, ...run.output },
      ...{ annotations_count: 0, annotations_url: `${url}/annotations` },
    },
    app: appJson(repository, run),
    pull_requests: [],
  };
}

export function jobJson(repository: Repository, run: CheckRun) {
  const { apiUrl } = repository;
  const home = workflowRunOf(repository, run);
  return {
    ...progressJson(repository, run),
    url: `${apiUrl}/actions/jobs/${run.id}`,
    run_id: home?.id,
    run_url: `${apiUrl}/actions/runs/${home?.id}`,
    check_run_url: `${apiUrl}/check-runs/${run.id}`,
    workflow_name: home?.name,
    head_branch: home?.branch,
    created_at: run.createdAt,
    ...{ labels: [], runner_id: null, runner_name: null, runner_group_id: null, runner_group_name: null },
  };
}

export function workflowRunJson(repository: Repository, run: WorkflowRun) {
  const url = `${repository.apiUrl}/actions/runs/${run.id}`;
  const namesakes = repository.workflowRuns.filter(({ name }) => name === run.name);
  const changes = jobsOf(repository, run).map(({ updatedAt }) => updatedAt);
  return {
    id: run.id,
    node_id: nodeId('WFR', run.id),
    check_suite_id: run.suite,
    name: run.name,
    display_title: run.name,
    path: `.github/workflows/${run.name}.yml`,
    workflow_id: namesakes[0].id,
    run_number: namesakes.indexOf(run) + 1,
    run_attempt: run.attempt ?? 1,
    event: run.event,
    ...progressOf(repository, run),
    head_sha: run.sha,
    head_branch: run.branch,
    head_commit: null,
    url,
    html_url: `${repository.webUrl}/actions/runs/${run.id}`,
    ...urlFields(url, 'jobs logs check_suite cancel rerun artifacts workflow'),
    created_at: run.createdAt,
    updated_at: changes.sort().at(-1) ?? run.updatedAt,
    run_started_at: run.createdAt,
    repository: repositoryJson(repository),
    head_repository: repositoryJson(repository),
    pull_requests: [],
  };
}
