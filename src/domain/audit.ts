import type { Person } from './person.ts';
import { forgeOf, type RepositoryKey } from './repository.ts';
import type { Message } from './trigger.ts';

/** `thread` is a comment on a forge, and `button` is one in a chat. `unknown` is from before there was an audit trail. */
export const ways = [
  'thread',
  'chat',
  'button',
  'cli',
  'panel',
  'api',
  'settings',
  'schedule',
  'temporal',
  'unknown',
] as const;

export type Way = (typeof ways)[number];

/** Who did something, and by which way. */
export interface Actor {
  /** `github:alice`, `token:deploys`, `schedule:weekly-deps`, `user:` and an account of this machine, or `operator`. */
  readonly who: string;
  /** A person's id on their source, which outlasts a change of login. */
  readonly personId?: string;
  readonly way: Way;
}

/** For a way that does not tell one operator from another. */
export const operatorBy = (way: Way): Actor => ({ who: 'operator', way });

function personBy({ source, login, id }: Person, way: Way): Actor {
  return { who: `${source}:${login}`, personId: id, way };
}

export function messageActor({ sender, button }: Message): Actor {
  return personBy(sender, button ? 'button' : forgeOf(sender.source) ? 'thread' : 'chat');
}

/** A filter takes one of these, or the part before the dot. */
export const auditActions = [
  'ask',
  'reply',
  'approve',
  'stop',
  'retry',
  'reevaluate',
  'pause',
  'resume',
  'ledger.restore',
  'prompt.save',
  'prompt.reset',
  'prompt.restore',
  'policy.change',
  'budgets.change',

  'note.add',
  'note.approve',
  'note.forget',

  'token.create',
  'token.revoke',

  'schedule.change',
  'schedule.run',

  'batch.start',
  'batch.stop',
  'batch.retry',

  'eval.run',
] as const;

export type AuditAction = (typeof auditActions)[number];

/** What was done. */
export interface Act {
  readonly action: AuditAction;
  readonly ticket?: string | undefined;
  /** By default, the ticket's. */
  readonly repository?: RepositoryKey | null | undefined;
  /** What else it was done to: `M-3`, `B-1`, a token's name, a prompt's part. */
  readonly subject?: string | undefined;
  /** The person's words, or a sentence on what changed. It must be redacted already. */
  readonly detail?: string | undefined;
  /** The message that asked for it. */
  readonly url?: string | undefined;
  /** For an act that can be carried out again, such as the id of its message. A key is recorded once for each action. */
  readonly key?: string | undefined;
}

export const auditPlace = ({ id, url }: Message): Pick<Act, 'key' | 'url'> => ({ key: id, url });
