import type { Button } from '../domain/button.ts';
import type { Person } from '../domain/person.ts';
import type { ReviewComment } from '../domain/receipt.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Address, Thread, ThreadId } from '../domain/thread.ts';
import type { Message, Trigger } from '../domain/trigger.ts';
import type { StatusEdit, StatusEditResult } from './status-edit.ts';

/**
 * Where triggers come from and replies go. A call that fails throws a `SourceError`.
 * An optional member is a capability, which a source declares by having it.
 */
export interface Source {
  readonly name: string;
  /** It is the repository's forge too, so a start needs it, and another Steward's post there is a rival's. */
  readonly hostsRepository?: true;
  /** The names by which a message mentions Steward, without `@`. */
  readonly handles: readonly string[];
  /** Only where adding a label addresses Steward. */
  readonly requestLabel?: string;
  readonly pollInterval: number;
  /** How long after an unclear write its effect is taken to be visible. */
  readonly settleTime: number;

  /** Reads what is new. It keeps nothing between calls, so a batch that was not stored is read again. */
  poll(request: PollRequest): Promise<Batch>;
  /** Starts hearing of events as they happen, where the source can. Polling stays the only reader. */
  listen?(receiver: HintReceiver): Promise<{ close(): Promise<void> }>;
  /** Whether the allow list names this person. Throws when the source cannot say. */
  allows(person: Person, allow: readonly string[]): Promise<boolean>;
  /** The id of whoever has this login now. Only a source whose logins can change hands has it. */
  idOf?(login: string): Promise<string | undefined>;
  /** The thread that a URL or a short reference such as `#12` names, if it is one of this source's. */
  threadAt(reference: string): ThreadId | undefined;
  /** The whole discussion as it stands now, oldest first, Steward's own messages included. `known` is the stored thread. */
  read(thread: ThreadId, known?: Thread): Promise<Discussion>;
  /** The bytes at an address, if that is an upload to this thread. It fetches no other, and then gives nothing. */
  openAttachment?(
    thread: ThreadId,
    address: string,
    signal: AbortSignal,
  ): Promise<AsyncIterable<Uint8Array> | undefined>;
  /** Whether its writer has taken a message back, where the source lets them. Asked until it is decided. */
  isWithdrawn?(message: Message): Promise<boolean>;

  /** Shows that a message was seen. Safe to repeat. */
  react(message: Message): Promise<void>;
  /** Posts a reply once and returns its URL. The text stays text: the source defuses and cuts it. */
  send(reply: Outgoing, permit: Permit): Promise<string>;
  /** The URL of the reply with this key, or nothing after a complete read that missed it. */
  find(reply: Outgoing): Promise<string | undefined>;
  /** Whether the reply at this URL is still there, and says what was sent. Only where others can edit it. */
  isIntact?(url: string, reply: Outgoing): Promise<boolean>;
  /** Gives the reply at this URL new text. False if it is gone. Safe to repeat. */
  edit?(url: string, reply: Outgoing): Promise<boolean>;
  /** Shows a ticket's status in a reply, with a spare write. It throws a `NoSpareWrite` while there is none. */
  showStatus?(edit: StatusEdit): Promise<StatusEditResult>;
  /** How often one message may be edited, where that is limited. */
  readonly mostEdits?: number;
  /** Removes all posts with this reply's key but the first, whose URL it gives. Safe to repeat. */
  removeCopies?(reply: Outgoing): Promise<string | undefined>;
  /** The keyed posts of Steward's account in a thread's conversation, as it stands now. */
  ownPosts?(thread: ThreadId): Promise<OwnPost[]>;
  /** Why each of these comments has no place in a review of the thread, in words that say where one has. */
  misplaced?(thread: ThreadId, comments: readonly ReviewComment[]): Promise<string[]>;
}

/** The habits of a kind of source. They need no connection, so the CLI can use them on the ledger alone. */
export interface SourceConventions {
  readonly name: string;
  /** Only where a thread or a message can be written in several ways. Elsewhere its stored URL names it. */
  readonly references?: References;
  /** Only where a chat's link to a message has several forms: the one that its trigger is stored with. */
  storedUrl?(reference: string): string | undefined;
  /** Whether the first message was written before the second, where their URLs tell. */
  isEarlier?(url: string, other: string): boolean | undefined;
  /** Only where the allow list names people by login: its entries that stand for groups, which only the source knows. */
  groupsIn?(allow: readonly string[]): string[];
  /** Only where the policy may list a bot by other names than its login. Both are in lower case. */
  botNames?(login: string): readonly string[];
}

/** Reads a URL or a short reference. */
export interface References {
  /** Given repositories (`owner/name`), the thread must be in one of them. */
  threadAt(reference: string, repositories?: readonly string[]): ThreadId | undefined;
  repositoryAt(url: string): string | undefined;
  /** Whether it names one message, and not a whole thread. */
  namesMessage(reference: string): boolean;
  /** Whether a URL leads to the trigger that was stored with `url`, or to a part of it. */
  leadsTo(reference: string, stored: { readonly url: string; readonly body: Trigger }): boolean;
}

/**
 * Asked for when a write's turn in the paced lane has come, just before it is made. It throws to call the
 * write off; the signal that it gives aborts the request.
 */
export type Permit = () => Promise<AbortSignal>;

export interface HintReceiver {
  /**
   * Has the source polled at once, and hands that poll the hint, maybe more than once. It resolves when the hint is
   * stored, so that an event may be acknowledged, and rejects if it could not be. A forge's account says
   * which repository it is about.
   */
  notify(hint: string, repository?: RepositoryKey): Promise<void>;
  /** Says why the source cannot hear, in words that name the fix, or with nothing that it can again. */
  trouble(message: string | undefined): void;
}

export interface PollRequest {
  /** From the last stored batch. Absent at the first start, which reads no history. */
  readonly cursor: string | undefined;
  /** The threads that open tickets subscribe to. */
  readonly watched: readonly ThreadId[];
  readonly watchDefaultBranch: boolean;
  /** Steward acts on what a start's first read shows, so a part that fails is tried again and not left for later. */
  readonly isStarting?: boolean;
  /** The source's own hints, from the events since the last poll. Empty for a routine poll. */
  readonly hints: readonly string[];
  /** Whether a trigger with this id is already stored, so that costly look-ups are not made twice. */
  isRecorded(trigger: string): Promise<boolean>;
  /** The stored message with this id, to tell what an edit or a late inline comment adds to it. */
  recordedMessage(trigger: string): Promise<Message | undefined>;
  /** The thread as the last stored batch had it. */
  knownThread(thread: ThreadId): Promise<Thread | undefined>;
  readonly signal: AbortSignal;
}

export interface Batch {
  readonly cursor: string;
  /** Oldest first, and none of Steward's own messages. Repeats are harmless. */
  readonly triggers: readonly Trigger[];
  /** Threads that are new or changed. Every trigger's thread is here or already known. */
  readonly threads: readonly Thread[];
  /** The keyed posts of Steward's account that this poll came across. Repeats are harmless. */
  readonly ownPosts?: readonly OwnPost[];
  readonly skipped: readonly Skipped[];
  /** More is waiting, so the next poll should follow at once. */
  readonly more: boolean;
  /** Parts of the source that could not be read, each in words that name the fix. */
  readonly troubles?: readonly string[];
}

/** A reply as the source shows it, whichever ledger it came from. */
export interface OwnPost {
  readonly thread: ThreadId;
  /** What `send` gave for it. */
  readonly url: string;
  readonly at: string;
  /** The key that it was sent with or, where the source carries only so much, the start of that key. */
  readonly key: string;
  /** Absent where the source cannot carry one. */
  readonly stamp?: string;
  readonly text: string;
}

/** A malformed item. */
export interface Skipped {
  readonly id: string;
  readonly thread?: ThreadId;
  readonly reason: string;
}

export interface Discussion {
  readonly thread: Thread;
  readonly posts: readonly Post[];
  /** Only where threads have any. */
  readonly labels?: readonly string[];
  /** Threads that this one refers to, or that refer to it. */
  readonly related: readonly ThreadId[];
}

export interface Post {
  /** The id that its trigger has, or would have. */
  readonly id: string;
  readonly author: Person;
  readonly own: boolean;
  readonly at: string;
  readonly text: string;
  readonly attached?: Message['attached'];
  /** Only of Steward's own post that has a status, which `text` leaves out: the key that it was sent with. */
  readonly statusKey?: string;
  /** The last edit. */
  readonly edit?: PostEdit;
  /** The last edit of each other part that can be edited by itself, such as a title. */
  readonly earlierEdits?: readonly PostEdit[];
}

export interface PostEdit {
  readonly at: string;
  /** Absent where the source cannot tell who made it. */
  readonly by?: Person;
}

export interface Outgoing {
  /** Travels with the message, so that `find` can tell it from any other. Letters and digits only. */
  readonly key: string;
  /** Travels unseen where the source can do that, and comes back in `OwnPost`. Letters, digits and `_` only. */
  readonly stamp?: string;
  /** A chat's source also takes a whole chat, as `readChannel` gives it, and there opens a thread. */
  readonly to: Address;
  /** With a whole chat: the earliest time, in epoch milliseconds, at which it can have been posted. */
  readonly since?: number;
  /** Markdown. */
  readonly text: string;
  /** Makes it a review that comments and never approves. */
  readonly comments?: readonly ReviewComment[];
  /** The commit that the review is of. */
  readonly commit?: string;
  /** Shown where the source has buttons. */
  readonly buttons?: readonly Button[];
}
