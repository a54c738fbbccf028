import type { ProposedPlan } from './approval.ts';
import type { InspectionPassed, PublishResult, DeliveryRejection } from './delivery.ts';
import type { ActionFailed, ForgeToolEvent } from './forge-action.ts';
import type { Person, Standing } from './person.ts';
import type { Reply, ReviewComment } from './receipt.ts';
import type { Firing } from './schedule.ts';
import type { Address, PullRequest, ThreadId } from './thread.ts';
import type { Report, Stop } from './ticket.ts';
import type { Trigger } from './trigger.ts';
import type { CommandResult, TurnResult } from './turn.ts';

export type TicketEvent = OutsideEvent | TurnEvent | StepResult | HostEvent;

/** What people, sources and the policy do to a ticket. */
export type OutsideEvent =
  | TriggerEvent
  | {
      readonly kind: 'extended';
      readonly by: Person;
      readonly to: Address;
      readonly acknowledgement: string;
      readonly planFirst?: boolean;
      /** It is the next run of the ticket's schedule. */
      readonly firing?: Firing;
    }
  | ({ readonly kind: 'stop'; readonly to?: Address } & Pick<
      Stop,
      'by' | 'at' | 'trigger' | 'unread' | 'silent'
    >)
  | { readonly kind: 'retry'; readonly by: string; readonly text: string }
  | Approved
  /** The policy now demands a plan of work that was accepted without one. */
  | { readonly kind: 'planRequired' }
  /** Without a version, it is the requester's standing that has changed. */
  | { readonly kind: 'policyChanged'; readonly version?: string; readonly changes: readonly string[] }
  | { readonly kind: 'revoked'; readonly reason: string }
  /** It was left to another Steward, which has been stopped before it got to it. */
  | { readonly kind: 'reclaimed' }
  | CaughtUp;

export interface Approved {
  readonly kind: 'approved';
  readonly by: string;
  /** The plan that the person saw. It approves no other. */
  readonly plan?: number;
  /** What they wrote with it, and where. */
  readonly note?: string;
  readonly to?: Address;
}

/** What the forge shows that the ticket did, and that a restored ledger has forgotten. */
export interface CaughtUp {
  readonly kind: 'caughtUp';
  /** The messages in its inbox that are dealt with, and those that the worker had only replied to. */
  readonly answered: readonly string[];
  readonly repliedTo: readonly string[];
  /** The newest reply with which it came to rest. */
  readonly last?: {
    readonly kind: 'result' | 'question' | 'approval' | 'blocked' | 'failed';
    readonly text: string;
  };
  /** The newest plan that it posted. */
  readonly plan?: ProposedPlan;
  /** It has pushed after its newest plan, so that was approved. */
  readonly hasPushedSincePlan?: boolean;
  /** Its newest post is a review. */
  readonly hasReviewed?: boolean;
  /** Its newest pull request, as it stands. */
  readonly pull?: PullRequest;
}

export interface TriggerEvent {
  readonly kind: 'heard';
  readonly trigger: Trigger;
  readonly standing: Standing;
  /** The thread's pull request as the source last saw it, with its head as it stood at the trigger. */
  readonly pull?: PullRequest;
  /** The sender opened the thread. */
  readonly fromAuthor: boolean;
  /** The policy lets anyone's message wake a ticket. */
  readonly anyoneWakes: boolean;
  /** The worker replied to it in a time that the ledger has forgotten, and may not have finished the work. */
  readonly isRepliedTo?: boolean;
  /** `given` is a message that resumes the ticket or that the router attached: it is held whatever it says. */
  readonly route: 'subscription' | 'given' | 'context';
}

/** What happens inside the turn of one epoch. */
export type TurnEvent = { readonly epoch: number } & (
  | {
      readonly kind: 'turnBegan';
      readonly instructions: string;
      readonly promptRevision: number;
      /** The ids of the notes in its prompt, if it has any. */
      readonly memories?: readonly string[];
    }
  | { readonly kind: 'sessionOpened'; readonly session: string }
  | { readonly kind: 'steered' }
  | { readonly kind: 'reported'; readonly report: Report }
  | ({
      readonly kind: 'replied';
      /** The message or inline comment that the worker named. */
      readonly message?: string;
      /** A repeat says just what the reply that it replaces says, so nothing is sent. */
      readonly isRepeat?: boolean;
    } & Pick<Reply, 'to' | 'text' | 'replaces'>)
  | {
      readonly kind: 'reviewed';
      readonly text: string;
      readonly comments: readonly ReviewComment[];
      readonly commit?: string;
    }
  | { readonly kind: 'handedBack'; readonly message: string; readonly reason: string }
  | { readonly kind: 'followed' | 'unfollowed'; readonly thread: ThreadId }
  | ForgeToolEvent
);

/** How the step of one epoch came out. */
export type StepResult = { readonly epoch: number } & (
  | { readonly kind: 'prepared'; readonly result: CommandResult }
  | { readonly kind: 'turnEnded'; readonly result: TurnResult }
  | { readonly kind: 'inspected'; readonly verdict: DeliveryRejection | InspectionPassed }
  | {
      readonly kind: 'checked';
      readonly commit: string;
      readonly command: string;
      readonly result: CommandResult;
    }
  /** The runner has no check any more. */
  | { readonly kind: 'checkSkipped' }
  | { readonly kind: 'published'; readonly landing: DeliveryRejection | PublishResult }
  | { readonly kind: 'mergeConsidered'; readonly asked: number; readonly refusal: string | null }
  | { readonly kind: 'jobsKilled'; readonly jobs: readonly string[] }
  | { readonly kind: 'assignmentEnded' }
  | { readonly kind: 'runnerFailed'; readonly move: 'prepare' | 'check'; readonly reason: string }
);

export type HostEvent =
  /** Without a runner, the slot is on the service's own. */
  | { readonly kind: 'slotGranted'; readonly runner?: string }
  /** Its runner has stayed away too long, and all that was there is given up. */
  | { readonly kind: 'runnerLost'; readonly runner: string }
  | { readonly kind: 'claimed'; readonly epoch: number; readonly write: 'publish' | 'merge' }
  | { readonly kind: 'jobStarted'; readonly job: string; readonly command: string }
  | { readonly kind: 'jobEnded'; readonly job: string; readonly result?: CommandResult }
  /** Whatever was running is lost: with the workflow that ran it, or with its runner and so its jobs too. */
  | {
      readonly kind: 'interrupted';
      readonly lost: 'workflow' | 'runner';
      /** The process died. It was not stopped, as for an upgrade. */
      readonly crashed?: boolean;
    }
  /** Only in ledgers of 0.1.0: a turn's cost in US dollars, which is now among the usage totals. */
  | { readonly kind: 'spent'; readonly cost: number }
  /** `spent` and `limit` are in US dollars. 0.1.0 did not record them. */
  | {
      readonly kind: 'dailyCapReached';
      readonly until: number;
      readonly spent?: number;
      readonly limit?: number;
      /** Only the part of the cap that batches may use is reached. */
      readonly isShare?: boolean;
    }
  | { readonly kind: 'dailyCapLifted' }
  | { readonly kind: 'ticketCapReached'; readonly spent: number }
  | { readonly kind: 'batchBudgetReached'; readonly batch: string; readonly limit: number }
  /** Its fetch keeps failing while another repository's ticket waits, so it queues again. */
  | { readonly kind: 'slotYielded' }
  /** Its next turn cannot begin, since the model is down or limiting. */
  | { readonly kind: 'modelAwaited' }
  /** The model is back, or this ticket is to find out whether it is. */
  | { readonly kind: 'modelWaitEnded' }
  /** Its repository is archived, or out of Steward's reach. */
  | { readonly kind: 'repositoryLost'; readonly reason: string }
  | { readonly kind: 'repositoryBack'; readonly lostAt: number }
  /** The branch that the work is cut from was renamed or deleted, or its pull request was retargeted. */
  | { readonly kind: 'baseChanged'; readonly base: string }
  /** `.steward.yaml` names the branch, before there is a clone. */
  | { readonly kind: 'branchNamed'; readonly branch: string }
  | { readonly kind: 'fileFaulty'; readonly epoch: number; readonly fault: string }
  | ActionFailed
  | { readonly kind: 'timePassed' }
  | { readonly kind: 'unpaused'; readonly pausedAt: number };
