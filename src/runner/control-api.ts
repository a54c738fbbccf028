import type { Readable } from 'node:stream';
import type { Budgets } from '../domain/budgets.ts';
import type { Gitlink, LfsPointer } from '../domain/linked-content.ts';
import type { Picture, ShownPictures } from '../domain/picture.ts';
import type { ChecklistItem } from '../domain/status/progress.ts';
import type { CommandResult } from '../domain/turn.ts';
import type { Cap, ModelRequest, Price } from '../domain/usage.ts';
import type { WorkspaceSettings } from '../domain/workspace.ts';
import type { Commits, Sealed, SubmoduleContent } from '../git/transfer.ts';

/** All that a runner may ask of control. It carries no credential in either direction. */
export interface ControlApi {
  /** Asked anew for each `prepare`, turn and check, so a service that restarted with other settings is obeyed. */
  terms(ticket: string): Promise<Terms>;
  /** The remote's current base and branch for this ticket, less the commits that the runner has. */
  fetchCommits(ticket: string, have: readonly string[], clone: CloneAge): Promise<Commits>;
  /** A commit that was handed in, with its history less that of `have`, for a clean checkout. */
  fetchHandedIn(ticket: string, commit: string, have: readonly string[]): Promise<Readable>;
  /** Hands in a commit. The bundle is absent when control already has it. Throws once the turn is over. */
  handIn(turn: TurnId, commit: string, bundle: Readable | undefined): Promise<Sealed>;
  /** As `LfsStore.stream` gives them. */
  fetchLfs(ticket: string, pointers: readonly LfsPointer[]): Promise<Readable>;
  /** Before the commits that point to it. Throws once the turn is over. */
  handInLfs(turn: TurnId, pointer: LfsPointer, content: Readable): Promise<void>;
  /** The last of a chain of nested submodules. Control alone decides where from. */
  fetchSubmodule(ticket: string, chain: readonly Gitlink[]): Promise<SubmoduleContent>;

  /** Claims the turn. Gives nothing when it may not run. */
  beginTurn(turn: TurnId): Promise<Brief | undefined>;
  sessionOpened(turn: TurnId, session: string): Promise<void>;
  /** Messages that arrived since the turn's prompt and were not offered to it yet. */
  steering(turn: TurnId): Promise<Steering | undefined>;
  /** The pictures of a brief or of steering. Asked apart, since only one of a brief's two prompts is used. */
  fetchPictures(ticket: string, pictures: readonly Picture[], takesImages: boolean): Promise<ShownPictures>;
  /** Any tool but the job tools. A `ready` report comes with the sealed commit. */
  callTool(turn: TurnId, call: ToolCall): Promise<ToolAnswer>;
  /** The agent's list of steps, whole. That of a turn which is over is passed over. */
  checklistChanged(turn: TurnId, items: readonly ChecklistItem[]): Promise<void>;
  appendLog(ticket: string, entry: LogEntry): Promise<void>;

  /** Asked before each model request. Gives the cap that forbids it. */
  admitRequest(ticket: string): Promise<Cap | undefined>;
  /** As `Meter.record`. It is told apart from the turn's result, which a stop discards. */
  recordRequest(ticket: string, request: ModelRequest): Promise<Cap | undefined>;
  /** Told once a turn, when its model first calls a tool. That is what ends an outage. */
  modelAnswered(turn: TurnId): Promise<void>;
  /** What an agent outside the gateway says that a turn cost, in US dollars: 0 if it says nothing. An id counts once. */
  spent(ticket: string, cost: number, id?: string): Promise<void>;

  /** Only jobs that outlast `job_start`'s wait are announced. One that the runner was told to kill ends with no result. */
  jobStarted(ticket: string, job: string, command: string): Promise<void>;
  jobEnded(ticket: string, job: string, result: CommandResult | undefined): Promise<void>;
}

/** What a ticket is worked on by. Only control has them, so no runner can have a weaker check or budget. */
export interface Terms {
  /** Names a directory. Tickets share what a runner keeps, such as a seed, only if they have the same one. */
  readonly repository: string;
  readonly workspace: WorkspaceSettings;
  /** It works on a fork's pull request, and so runs a stranger's code. */
  readonly isFork: boolean;
  /** Otherwise anyone can read what it pushes and posts. */
  readonly isPrivate: boolean;
  readonly budgets: Pick<Budgets, 'turn' | 'silence' | 'steering' | 'jobAnswer'>;
  /** Absent where the runner's own settings choose it. */
  readonly model?: ModelChoice | undefined;
}

export interface ModelChoice {
  readonly model: string;
  readonly price?: Price;
}

export type CloneAge = 'new' | 'standing';

export interface TurnId {
  readonly ticket: string;
  readonly epoch: number;
}

interface WorkerPrompt {
  readonly prompt: string;
  readonly pictures?: readonly Picture[];
}

/** Its own prompt is for a new session: the first one, or one that replaces a lost one. */
export interface Brief extends WorkerPrompt {
  /** The session to resume, with the prompt for it. */
  readonly resume?: WorkerPrompt & { readonly session: string };
  readonly inputs: readonly string[];
}

export interface Steering extends WorkerPrompt {
  readonly inputs: readonly string[];
}

export interface ToolCall {
  readonly tool: string;
  readonly input: unknown;
  readonly commit?: string;
}

/** A refusal reaches the model as a tool error, and says what to do instead. */
export interface ToolAnswer {
  readonly refused: boolean;
  readonly text: string;
}

export interface LogEntry {
  readonly kind: 'prompt' | 'said' | 'ran' | 'output' | 'host';
  readonly text: string;
}
