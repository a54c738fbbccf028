import type { ColumnType, Generated } from 'kysely';
import type { AuditAction, Way } from '../domain/audit.ts';
import type { BatchState, MemberState, RequestBatch } from '../domain/batch.ts';
import type { TicketEvent } from '../domain/events.ts';
import type { Holding } from '../domain/inbox.ts';
import type { Mandate, Strength } from '../domain/mandate.ts';
import type { Memory } from '../domain/memory.ts';
import type { NotificationContent, ReceiverState } from '../domain/notification.ts';
import type { Standing } from '../domain/person.ts';
import type { Receipt, ReplyKind } from '../domain/receipt.ts';
import type { ForgeName, Repository, RepositoryKey } from '../domain/repository.ts';
import type { FollowedConcern } from '../domain/rules/notifying.ts';
import type { FiringRecord, Schedule } from '../domain/schedule.ts';
import type { Stage } from '../domain/stage.ts';
import type { Tally, TicketStats } from '../domain/stats/tally.ts';
import type { StatusComment } from '../domain/status/comment.ts';
import type { TicketProgress } from '../domain/status/progress.ts';
import type { Thread } from '../domain/thread.ts';
import type { Outcome, Ticket } from '../domain/ticket.ts';
import type { TokenRights } from '../domain/token-rights.ts';
import type { Trigger } from '../domain/trigger.ts';
import type { ListedRepository } from '../platforms/forge-account.ts';
import type { Decision } from '../policy/decision.ts';
import type { FilePolicy } from '../policy/file-policy.ts';

/** A column named `body` holds JSON: written as text, read back as a value. Times are epoch milliseconds. */
type Body<Value> = ColumnType<Value, string, string>;
type Flag = 0 | 1;

export type ProblemKind =
  | 'sourceNotReading'
  | 'sourceFailing'
  | 'rateLimited'
  | 'repositoryUnserved'
  | 'skippedItems'
  | 'evalStalled'
  | 'evalUnavailable'
  | 'replyFailing'
  | 'fetchFailing'
  | 'deliveryFailing'
  | 'workflowStuck'
  | 'runnerMissing'
  | 'secondSteward'
  | 'forgotten'
  | 'loginChanged'
  | 'costUnreported'
  | 'scheduleFailing'
  | 'dailyCap'
  | 'batchPaused'
  | 'modelDown'
  | 'notificationFailing'
  | 'invalidSettings'
  | 'diskFull'
  | 'stateUnwritable';

export type TokenColumns = Record<'input' | 'output' | 'cache_read' | 'cache_write', number>;

export type Disposition = 'filtered' | 'command' | 'given' | 'judging' | 'decided';

export interface Schema {
  facts: { name: string; value: string };
  /** `stale_at` is when a source that has not been read again counts as not reading. */
  sources: { name: string; cursor: string; poll: string; read_at: number; stale_at: number | null };
  repositories: {
    key: RepositoryKey;
    forge: ForgeName;
    id: string;
    name: string;
    /** A JSON list. */
    former_names: string;
    is_private: Flag;
    state: Repository['state'];
    /** When its state last changed, or 0 if it never has. */
    since: number;
    /** When one of its tickets last got a slot. */
    granted_at: Generated<number>;
    /** As its account last listed it. Null in a migrated ledger, until the first listing. */
    body: ColumnType<ListedRepository | null, string | undefined, string>;
  };
  /** What sources have heard of and no stored poll has read yet. */
  hints: { seq: Generated<number>; source: string; hint: string; at: number };
  threads: { id: string; url: string; body: Body<Thread> };
  skipped: { id: string; thread: string | null; reason: string; at: number };
  triggers: {
    seq: Generated<number>;
    id: string;
    thread: string;
    url: string;
    /** Null for a chat's, until its thread has one. */
    repository: RepositoryKey | null;
    body: Body<Trigger>;
    /** `released` is a held message that every holder has returned. Only a `treated` one has no `due_at`. */
    state: 'new' | 'released' | 'treated';
    due_at: number | null;
    standing: Standing | null;
    disposition: Disposition | null;
    reason: string | null;
    policy_version: string | null;
    /** On a pull request, its head when the trigger was read. */
    pull_head: string | null;
    /** The ended ticket that the operator gave it to. */
    recipient: string | null;
    /** It was filtered long ago, and its text is no longer kept. */
    is_expired: Generated<Flag>;
    at: Generated<number>;
  };
  evals: {
    id: Generated<number>;
    trigger: string;
    thread: string;
    /** Null for a chat's message, until its repository is known. */
    repository: RepositoryKey | null;
    /** `held` is the router's second look at a message that a ticket holds. */
    purpose: 'new' | 'returned' | 'held';
    strength: Strength;
    state: 'pending' | 'decided' | 'void' | 'unavailable';
    tries: Generated<number>;
    /** While pending: a decision that waits for its issue, and when that write can be looked for. */
    body: ColumnType<Decision | null, never, string | null>;
    settles_at: number | null;
    /** While pending: what keeps it from running. */
    waits_for: 'model' | 'dailyCost' | null;
    would_accept: Generated<Flag>;
    reason: string | null;
    policy_version: string;
    prompt_revision: number | null;
    /** The ids of the notes that its router was given, with a space between them. */
    memories: string | null;
    at: number;
  };
  tickets: {
    id: string;
    number: number;
    trigger: string;
    body: Body<Ticket>;
    // The rest is derived from the body, or from signalling, for queries.
    repository: RepositoryKey;
    batch: string | null;
    title: string;
    stage: Stage;
    outcome: Outcome | null;
    slot: Ticket['slot'];
    slot_since: number;
    runner: string | null;
    by_person: Flag;
    /** Processes may be running for it, so its workflow must be too. */
    active: Flag;
    /** When its workflow should have looked at it: for a signal, or for its timer. */
    due_at: number | null;
    /** A `message` signal is on its way, so no other is sent. */
    batch_out: Flag;
    has_directory: Flag;
    /** As last looked up. Null while it is that of the mandate's trigger. */
    requester_standing: Standing | null;
    opened_at: number;
    changed_at: number;
  };
  /** Kept by triggers, as is the search index `ticket_titles`. `first` is the lowest number that was ever counted there. */
  ticket_counts: {
    repository: RepositoryKey;
    stage: Stage;
    outcome: Outcome | '';
    count: number;
    first: number;
  };
  batches: {
    id: string;
    number: number;
    /** With which it was started, so that a repeat starts no other. */
    key: string | null;
    body: Body<RequestBatch>;
    request: string;
    state: BatchState;
    /** Steward or a person still has something to do in it. */
    is_open: Flag;
    opened_at: number;
  };
  batch_members: {
    batch: string;
    position: number;
    repository: RepositoryKey;
    state: MemberState;
    /** Its first outcome has been counted. */
    has_verdict: Generated<Flag>;
    /** Its request, once it has begun. */
    trigger: string | null;
    ticket: string | null;
    /** The URL of its pull request. */
    pull: string | null;
    detail: string | null;
  };
  mandates: { seq: Generated<number>; ticket: string; trigger: string; body: Body<Mandate>; at: number };
  subscriptions: { thread: string; ticket: string };
  holdings: { trigger: string; ticket: string; state: Holding['state']; reason: string | null };
  events: {
    seq: Generated<number>;
    ticket: string;
    id: string;
    kind: TicketEvent['kind'];
    body: Body<TicketEvent>;
    at: number;
  };
  receipts: {
    seq: Generated<number>;
    key: string;
    /** The key as it travels with the reply. */
    outgoing_key: string;
    thread: string;
    /** The key of the thread's repository, or else the name of its source. */
    place: ColumnType<string, never, never>;
    ticket: string | null;
    body: Body<Receipt>;
    /** Null unless it is pending. */
    due_at: number | null;
    at: number;
  };
  ticket_progress: { ticket: string; body: Body<TicketProgress> };
  /** One for each acknowledgement. `due_at` is when to look whether it needs an edit. */
  status_comments: { receipt: string; ticket: string; body: Body<StatusComment>; due_at: number | null };
  /** What Steward's account has posted and this ledger has no receipt for. */
  unrecorded_posts: {
    url: string;
    thread: string;
    /** That of its thread. */
    repository: RepositoryKey | null;
    key: string;
    ticket: string | null;
    /** `pull` is a pull request from one of this ledger's branches. */
    kind: ReplyKind | 'pull';
    /** The tags of the triggers that it answers. Null where it does not say. */
    answers: string | null;
    text: string;
    /** It came from another Steward. Otherwise this ledger has forgotten it. */
    is_foreign: Flag;
    /** Its ticket, if the ledger has that, has been told. */
    is_applied: Flag;
    at: number;
    seen_at: number;
  };
  /** The account that each allowed login first belonged to. `holder` is another that has the login now. */
  logins: { source: string; login: string; id: string; holder: string | null };
  /** As the settings have them. `due_at` is the first of its times that has not fired. */
  schedules: { id: string; body: Body<Schedule>; due_at: number };
  /** The latest runs of each schedule. A skipped one has no trigger. */
  firings: {
    seq: Generated<number>;
    schedule: string;
    time: number;
    repository: RepositoryKey | null;
    trigger: string | null;
    body: Body<FiringRecord>;
    at: number;
  };
  policies: { seq: Generated<number>; version: string; body: Body<FilePolicy>; at: number };
  prompts: { revision: number; body: Body<Readonly<Record<string, string>>>; summary: string; at: number };
  audit: {
    seq: Generated<number>;
    at: number;
    who: string;
    person_id: string | null;
    way: Way;
    action: AuditAction;
    ticket: string | null;
    repository: RepositoryKey | null;
    subject: string | null;
    detail: string | null;
    url: string | null;
    key: string | null;
    /** `who`, without what stands before its colon. */
    name: ColumnType<string, never, never>;
  };
  problems: {
    key: string;
    kind: ProblemKind;
    message: string;
    subject: string | null;
    repository: RepositoryKey | null;
    at: number;
  };
  /** `id` is a digest of its address. */
  receivers: { id: string; body: Body<ReceiverState> };
  concerns: { receiver: string; key: string; body: Body<FollowedConcern> };
  /** Those that are still to be sent. `failures`, `misses` and `reason` are as in a receipt. */
  notifications: {
    seq: Generated<number>;
    id: string;
    receiver: string;
    body: Body<NotificationContent>;
    at: number;
    due_at: number;
    failures: Generated<number>;
    misses: number | null;
    reason: string | null;
  };
  memories: Omit<Memory, 'id'> & { number: number };
  /** Those on other machines. `lost_at` is when its tickets move on, unless it checks in first. */
  runners: { name: string; boot: string; max_workers: number; seen_at: number; lost_at: number };
  /** `account` is a ticket's id or `eval/ID`. Old rows are removed, and live on in `usage`. */
  model_requests: TokenColumns & {
    id: string;
    account: string;
    repository: RepositoryKey | null;
    model: string;
    /** US dollars. Null where the price is unknown. */
    cost: number | null;
    is_estimated: Flag;
    at: number;
  };
  /** Running totals of the requests, by account, `batch/ID`, `day/DATE`, `day/DATE/REPOSITORY` and `all`. */
  usage: TokenColumns & {
    account: string;
    cost: number;
    requests: number;
    unpriced: number;
    estimated: number;
    /** A ticket's cost when its cap last blocked it. The cap counts from there. */
    cost_at_cap: Generated<number>;
  };
  api_tokens: {
    seq: Generated<number>;
    name: string;
    hash: string;
    body: Body<TokenRights>;
    created_at: number;
    used_at: number | null;
    revoked_at: number | null;
    revoked_why: string | null;
  };
  /** What each transaction of a keyed write gave, and then its whole answer. */
  idempotency_keys: {
    caller: string;
    key: string;
    step: number;
    fingerprint: string;
    body: Body<{ value: unknown }>;
    at: number;
  };
  /** The event stream. `event` is a position in `events`. */
  feed: {
    seq: Generated<number>;
    at: number;
    type: 'ticket' | 'timeline' | 'decision';
    repository: RepositoryKey | null;
    ticket: string | null;
    stage: Stage | null;
    outcome: Outcome | null;
    event: number | null;
    trigger: string | null;
    decision: string | null;
  };
  /** The tickets that have changed since they were last counted. Triggers of the database add them. */
  stats_due: { ticket: string };
  /** As each ticket was last counted, so that a change can take that out of the totals. */
  ticket_stats: { ticket: string; body: Body<TicketStats> };
  /** Of the tickets that were opened in `days` days from the day `start`. */
  stats_totals: {
    days: number;
    start: number;
    repository: RepositoryKey;
    model: string;
    revision: number;
    body: Body<Tally>;
  };
  /** `caller` is `router` or `runner/NAME`: each has model settings of its own. A repository's own model adds ` with MODEL`. */
  outages: {
    caller: string;
    since: number;
    reason: string;
    next_try: number;
    reset_at: number | null;
    /** When a ticket or an Eval was last woken to make the next try. */
    woken_at: number;
  };
  /** The tickets and Evals that the model has failed, and not answered since. */
  model_faults: { account: string; caller: string; at: number; others_answered_at: number | null };
}
