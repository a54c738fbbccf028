import { z } from 'zod';
import type { ForgeConnection } from '../connection.ts';
import type { WebhookHint } from './hints.ts';

const identified = z.object({ id: z.number() });
const numbered = z.object({ number: z.int().positive() });
const envelope = z.object({ action: z.string().optional() });

const issueEvent = z.object({ issue: numbered });
const commentEvent = z.object({
  issue: numbered.extend({ pull_request: z.object({}).nullish() }),
  comment: identified.extend({ user: identified.nullish() }),
});
const pullEvent = z.object({ pull_request: numbered });
const pushEvent = z.object({ ref: z.string() });

/** Reads the deliveries about CI, in which forges differ. */
export type CheckHint = (
  event: string,
  payload: unknown,
  action: string | undefined,
) => WebhookHint | undefined;

/** Nothing for a delivery that calls for no read. Throws if one that does lacks what names its subject. */
export function hintForDelivery(
  { client, account }: ForgeConnection,
  event: string,
  payload: unknown,
  checkHint: CheckHint,
): WebhookHint | undefined {
  const { action } = envelope.parse(payload);
  if (event.startsWith('pull_request'))
    return { read: 'thread', number: pullEvent.parse(payload).pull_request.number };

  switch (event) {
    case 'issues': {
      const { number } = issueEvent.parse(payload).issue;
      return { read: 'thread', number, until: action === 'opened' ? client.ids.opening(number) : undefined };
    }
    case 'issue_comment': {
      const { issue, comment } = commentEvent.parse(payload);
      if (action === 'deleted') return undefined;
      // Steward's word on a pull request is the only sign that a ticket has begun to watch it.
      if (String(comment.user?.id) === account.id)
        return issue.pull_request && action !== 'edited' ? { read: 'unsettled' } : undefined;
      const until = action === 'created' ? client.ids.comment(comment.id) : undefined;
      return { read: 'comments', number: issue.number, until };
    }
    case 'push': {
      const branch = /^refs\/heads\/(.+)/.exec(pushEvent.parse(payload).ref)?.[1];
      return branch ? { read: 'base', branch } : undefined;
    }
    default:
      return checkHint(event, payload, action);
  }
}
