import { z } from 'zod';
import { created } from '../http/answer.ts';
import type { Call, Routes } from '../http/call.ts';
import { page, shown } from '../http/lists.ts';
import { statusJson } from '../json/ci.ts';
import { repositoryJson } from '../json/repository.ts';
import { stored, type Status } from '../state/records.ts';

const newStatus = z.object({
  state: z.enum(['error', 'failure', 'pending', 'success']),
  context: z.string().default('default'),
  description: z.string().nullable().default(null),
  target_url: z.url().nullable().default(null),
});

function statusesOf(call: Call, sha: string) {
  return shown(call, call.repository.statuses).filter((status) => status.sha === sha);
}

function combinedState(statuses: Status[]) {
  const states = statuses.map(({ state }) => state);
  if (states.includes('error') || states.includes('failure')) return 'failure';
  return states.length === 0 || states.includes('pending') ? 'pending' : 'success';
}

export const statusRoutes: Routes = {
  'POST /repos/{owner}/{repo}/statuses/{sha}': (call) => {
    call.require('write');
    const { target_url: targetUrl, ...input } = call.input('Status', newStatus);
    const status = {
      ...stored(),
      ...input,
      targetUrl,
      sha: call.commit(call.params.sha),
      creator: call.actor,
    };
    call.repository.statuses.push(status);
    call.world.events.status(call.repository, status);
    return created(statusJson(call.repository, status));
  },

  'GET /repos/{owner}/{repo}/commits/{ref}/statuses': (call) => {
    const statuses = statusesOf(call, call.commit(call.params.ref, 404));
    return page(call, statuses.reverse(), (status) => statusJson(call.repository, status));
  },

  'GET /repos/{owner}/{repo}/commits/{ref}/status': (call) => {
    const { repository } = call;
    const sha = call.commit(call.params.ref, 404);
    const latest = [
      ...new Map(statusesOf(call, sha).map((one) => [one.context.toLowerCase(), one])).values(),
    ];
    const answer = page(call, latest, (status) => statusJson(repository, status), 'statuses');
    const commitUrl = `${repository.apiUrl}/commits/${sha}`;
    const summary = { sha, state: combinedState(latest), commit_url: commitUrl, url: `${commitUrl}/status` };
    return {
      ...answer,
      json: Object.assign(summary, answer.json, { repository: repositoryJson(repository) }),
    };
  },
};
