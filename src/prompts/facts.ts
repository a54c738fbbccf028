// What prompts are made from. Every text in here is as people or models wrote it: rendering cleans and fences it.
import type { Mandate, Strength } from '../domain/mandate.ts';
import type { ShownMemory } from '../domain/memory.ts';
import type { Note } from '../domain/note.ts';
import type { Person, Standing } from '../domain/person.ts';
import type { PictureLink } from '../domain/picture.ts';
import type { Reply } from '../domain/receipt.ts';
import type { Thread } from '../domain/thread.ts';
import type { Input, Ticket } from '../domain/ticket.ts';
import type { Trigger } from '../domain/trigger.ts';
import type { CiReport, PullDiff, SearchHit } from '../platforms/forge-tools.ts';
import type { Capability } from '../policy/capabilities.ts';
import type { Proposal } from '../policy/decision.ts';
import type { Limits, Rule } from '../policy/policy.ts';

/** The parts that a team has overridden or added, by name. */
export type Overrides = Readonly<Record<string, string>>;

/** One post of a discussion, as a model may read it. */
export interface Remark {
  readonly id: string;
  readonly author: Person;
  /** Steward wrote it. */
  readonly own: boolean;
  readonly at: string;
  /** Absent when it is withheld, because someone who is not allowed has edited it since the request. */
  readonly text: string | undefined;
  readonly attached?: readonly PictureLink[];
}

export interface Conversation {
  readonly thread: Thread;
  /** Oldest first. */
  readonly remarks: readonly Remark[];
  readonly labels?: readonly string[];
}

/** `unread` says why a part is not shown. */
export interface PullState {
  readonly head: string;
  readonly ci: CiReport | { readonly unread: string };
  readonly diff: PullDiff | { readonly unread: string };
}

export interface FoundThread extends Pick<SearchHit, 'thread' | 'isPull' | 'labels'> {
  /** Absent when it is withheld, and the title with it. */
  readonly opening: string | undefined;
  /** Its author's, if that could be looked up. */
  readonly standing: Standing | undefined;
}

export interface RouterFacts {
  readonly repository: string;
  /** The message is from a chat, whose people may ask about other repositories too. */
  readonly isOneOfSeveral?: boolean;
  /** Steward's own name on the trigger's source. */
  readonly handle: string;
  readonly capabilities: readonly Capability[];
  readonly memories?: readonly ShownMemory[];
  readonly trigger: Trigger;
  readonly standing: Standing;
  readonly strength: Strength;
  /** `returned`: every ticket that held it gave it back. `held`: a ticket has it, so only stop or ignore. */
  readonly purpose: 'new' | 'returned' | 'held';
  readonly permitted: readonly Proposal['decision'][];
  /** The enabled rules, which only an inferred candidate is judged by. */
  readonly rules: readonly Rule[];
  /** Present where it may triage, with the labels or their patterns that it may set. */
  readonly triage?: { readonly labels: readonly string[] };
  readonly returnedBy: readonly { readonly ticket: string; readonly reason: string }[];
  readonly conversation: Conversation;
  readonly related: readonly Conversation[];
  /** Those that the thread carries or the message names, ended ones too. */
  readonly tickets: readonly { readonly ticket: Ticket; readonly mandate: Mandate }[];
  /** The newest open tickets, and how many there are in all. */
  readonly open: { readonly newest: readonly Ticket[]; readonly count: number };
}

/** A trigger that is put before the worker. */
export interface Offered {
  readonly role: Input['role'];
  readonly trigger: Trigger;
  readonly standing: Standing;
}

export interface WorkerFacts {
  readonly repository: string;
  readonly ticket: Ticket;
  /** Oldest first. The last is in force. */
  readonly mandates: readonly Mandate[];
  readonly limits: Limits;
  /** The forge's, which are protected whatever the limits list. */
  readonly workflowFiles: readonly string[];
  /** The operator's command that must pass before a push. */
  readonly check: string | undefined;
  readonly pullTemplate?: string;
  /** Those that a tool rests on. */
  readonly toolCapabilities?: readonly Capability[];
  readonly memories?: readonly ShownMemory[];
  /** The ids of those that its session has had, and that count no longer. */
  readonly forgotten?: readonly string[];
  readonly inputs: readonly Offered[];
  readonly notes: readonly Note[];
  /** For a session that replaces a lost one: the newest that the ticket heard and said before, oldest first. */
  readonly earlier: readonly ({ readonly heard: Offered } | { readonly said: Reply })[];
}
