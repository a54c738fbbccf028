import { z } from 'zod';
import type { CheckHint } from '../shared/webhook/deliveries.ts';
import type { WebhookHint } from '../shared/webhook/hints.ts';
import type { Client } from './client.ts';

const run = z.object({ head_sha: z.string(), head_branch: z.string().nullish() });
const checkEvent = z.object({ check_run: run.extend({ check_suite: run.partial() }) });
const workflowEvent = z.object({ workflow_run: run });
const statusEvent = z.object({
  sha: z.string(),
  state: z.string(),
  branches: z.array(z.object({ name: z.string() })),
});

export function githubCheckHint(client: Client): CheckHint {
  const checks = (commit: string, branches: unknown[]): WebhookHint => ({
    read: 'checks',
    commit,
    onDefaultBranch: branches.includes(client.repository.default_branch),
  });
  return (event, payload, action) => {
    switch (event) {
      case 'check_run': {
        const { head_sha, check_suite } = checkEvent.parse(payload).check_run;
        return action === 'completed' ? checks(head_sha, [check_suite.head_branch]) : undefined;
      }
      case 'workflow_run': {
        const { head_sha, head_branch } = workflowEvent.parse(payload).workflow_run;
        return action === 'completed' ? checks(head_sha, [head_branch]) : undefined;
      }
      case 'status': {
        const { sha, state, branches } = statusEvent.parse(payload);
        const names = branches.map(({ name }) => name);
        return state === 'pending' ? undefined : checks(sha, names);
      }
      default:
        return undefined;
    }
  };
}
