import type { Response } from 'undici';
import { z } from 'zod';
import { type Check, standingStatuses } from '../shared/checks.ts';
import type { CheckReader, CheckReading } from '../shared/connection.ts';
import { nothingOn } from '../shared/forge-error.ts';
import type { CheckHint } from '../shared/webhook/deliveries.ts';
import { understood } from './api.ts';
import type { GiteaClient } from './client.ts';
import { jobSchema, statusSchema } from './payloads.ts';

/** An Actions job is a commit status that links to its run's number and its own place in that run. */
const jobPage = /\/actions\/runs\/(\d{1,15})\/jobs\/(\d{1,15})$/;
const jobList = z.object({ jobs: z.array(jobSchema).nullish() });

export class GiteaChecks implements CheckReader {
  readonly areIncomplete = false;
  readonly #client: GiteaClient;

  constructor(client: GiteaClient) {
    this.#client = client;
  }

  async on(commit: string, reading: CheckReading): Promise<Check[]> {
    // Oldest first, by id. In the default order, by the second, a status can fall between two pages.
    const query = { sort: 'highestindex' };
    const items = await this.#client.listPages(`commits/${commit}/statuses`, { ...reading, query });
    return standingStatuses(understood(z.array(statusSchema), items, 'list of statuses')).map((status) => {
      // A status's id starts from 1 on each commit.
      const check = { ...status, run: `${commit} ${status.run}` };
      const job = jobPage.exec(check.url)?.[2];
      if (job === undefined) return check;
      return {
        ...check,
        // Gitea gives a cancelled job the status of a failed one.
        state: check.description === 'Has been cancelled' ? 'undecided' : check.state,
        isOfPush: check.name.endsWith('(push)'),
        url: URL.parse(check.url, this.#client.repository.html_url)?.href ?? '',
        job: Number(job),
      };
    });
  }

  /** The API wants the job's id, which no status gives. Anyone may set a status, so only its numbers are used. */
  async openLog({ url }: Check, commit: string, signal: AbortSignal): Promise<Response | undefined> {
    const { api, repository } = this.#client;
    const [page, run] = jobPage.exec(url) ?? [];
    if (!page) return undefined;
    // Only an owner may list all jobs. A run's id is its number where no other repository has had a run.
    for (const path of [`actions/runs/${run}/jobs`, 'actions/jobs']) {
      const listed = await this.#client.get(jobList, path, { signal }).catch(nothingOn(403, 404, 500));
      const job = listed?.jobs?.find(
        ({ html_url, head_sha }) => head_sha === commit && html_url.endsWith(page),
      );
      if (job)
        return api.open({
          method: 'GET',
          path: `/repos/${repository.full_name}/actions/jobs/${job.id}/logs`,
          signal,
        });
    }
    return repository.private ? undefined : api.openPage(`/${repository.full_name}${page}/logs`, signal);
  }
}

const statusEvent = z.object({ sha: z.string(), state: z.string() });

/** The delivery names no branch. */
export const giteaCheckHint: CheckHint = (event, payload) => {
  if (event !== 'status') return undefined;
  const { sha, state } = statusEvent.parse(payload);
  return state === 'pending' ? undefined : { read: 'checks', commit: sha, onDefaultBranch: true };
};
