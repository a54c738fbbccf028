import { z } from 'zod';
import type { HintReceiver } from '../../source.ts';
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
export function hintForDelivery(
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

/** Seconds from each sending of a hint to the next. Together they cover the time for which GitHub's lists may lag. */
const pauses = [1, 2, 4, 8, 15, 30, 60];

/**
 * Sends a hint, and again at growing intervals until a poll has answered it. No delivery says that a list has
 * caught up, that checks have gone quiet or that a conflict has been worked out, so Steward must look again.
 */
export class HintRepeater {
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #receiver: HintReceiver | undefined;

  start(receiver: HintReceiver): void {
    this.#receiver = receiver;
  }

  stop(): void {
    this.#receiver = undefined;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  notify(hint: WebhookHint): void {
    this.repeatSoon(hint);
    this.#send(writeHint(hint));
  }

  /** Starts the hint's intervals afresh. */
  repeatSoon(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), pauses);
  }

  /** Leaves intervals that are running as they are. */
  keepRepeating(hint: WebhookHint): void {
    if (!this.#timers.has(writeHint(hint))) this.repeatSoon(hint);
  }

  answered(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), []);
  }

  /** A sending that fails is made up for by the next one, or by the routine poll. */
  #send(hint: string): void {
    this.#receiver?.notify(hint).catch(() => undefined);
  }

  #schedule(hint: string, [pause, ...later]: readonly number[]): void {
    clearTimeout(this.#timers.get(hint));
    this.#timers.delete(hint);
    if (pause === undefined || !this.#receiver) return;
    const again = (): void => {
      this.#schedule(hint, later);
      this.#send(hint);
    };
    this.#timers.set(hint, setTimeout(again, pause * 1000));
  }
}
