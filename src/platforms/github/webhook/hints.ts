import { z } from 'zod';
import { commentId, openingId } from '../authored-text.ts';
import type { Connection } from '../connection.ts';

/** What a hint asks a poll to read. It carries no fact: all that Steward acts on comes from the API. */
const hintSchema = z.union([
  z.object({
    read: z.enum(['thread', 'comments']),
    number: z.int().positive(),
    /** The trigger whose arrival shows that GitHub's lists have caught up with the delivery. */
    until: z.string().optional(),
  }),
  z.object({ read: z.literal('checks'), commit: z.string(), onDefaultBranch: z.boolean() }),
  /** The pull requests that a push to their base may have brought into conflict. */
  z.object({ read: z.literal('base'), branch: z.string() }),
  /** Threads with something under way, and pull requests that a ticket has begun to watch. */
  z.object({ read: z.literal('unsettled') }),
]);
export type WebhookHint = z.infer<typeof hintSchema>;

export function writeHint(hint: WebhookHint): string {
  return JSON.stringify(hintSchema.parse(hint));
}

/** Nothing for a hint of another version of Steward, which a workflow may still hold. */
export function readHint(written: string): WebhookHint | undefined {
  try {
    return hintSchema.parse(JSON.parse(written));
  } catch {
    return undefined;
  }
}

const identified = z.object({ id: z.number() });
const numbered = z.object({ number: z.int().positive() });
const envelope = z.object({ repository: identified, action: z.string().optional() });
const run = z.object({ head_sha: z.string(), head_branch: z.string().nullish() });

const issueEvent = z.object({ issue: numbered });
const commentEvent = z.object({
  issue: numbered.extend({ pull_request: z.object({}).nullish() }),
  comment: identified.extend({ user: identified.nullish() }),
});
const pullEvent = z.object({ pull_request: numbered });
const checkEvent = z.object({ check_run: run.extend({ check_suite: run.partial() }) });
const workflowEvent = z.object({ workflow_run: run });
const statusEvent = z.object({
  sha: z.string(),
  state: z.string(),
  branches: z.array(z.object({ name: z.string() })),
});
const pushEvent = z.object({ ref: z.string() });

/** Nothing for a delivery that calls for no read. Throws if one that does lacks what names its subject. */
export function hintOf(
  { client, account }: Connection,
  event: string,
  payload: unknown,
): WebhookHint | undefined {
  const { repository, action } = envelope.safeParse(payload).data ?? {};
  // An App hears from every repository that it is installed on.
  if (repository?.id !== client.repository.id) return undefined;
  const checks = (commit: string, branches: unknown[]): WebhookHint => ({
    read: 'checks',
    commit,
    onDefaultBranch: branches.includes(client.repository.default_branch),
  });

  switch (event) {
    case 'issues': {
      const { number } = issueEvent.parse(payload).issue;
      return { read: 'thread', number, until: action === 'opened' ? openingId(number) : undefined };
    }
    case 'issue_comment': {
      const { issue, comment } = commentEvent.parse(payload);
      if (action === 'deleted') return undefined;
      // Steward's word on a pull request is the only sign that a ticket has begun to watch it.
      if (String(comment.user?.id) === account.id)
        return issue.pull_request ? { read: 'unsettled' } : undefined;
      const until = action === 'created' ? commentId(comment.id) : undefined;
      return { read: 'comments', number: issue.number, until };
    }
    case 'pull_request':
    case 'pull_request_review':
    case 'pull_request_review_comment':
      return { read: 'thread', number: pullEvent.parse(payload).pull_request.number };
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
    case 'push': {
      const branch = /^refs\/heads\/(.+)/.exec(pushEvent.parse(payload).ref)?.[1];
      return branch ? { read: 'base', branch } : undefined;
    }
    default:
      return undefined;
  }
}
