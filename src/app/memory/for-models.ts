// Which notes a model is given, and which it may not repeat.
import {
  memoryChat,
  isHiddenIn,
  type Memory,
  recitedIn,
  type ShownMemory,
  withinLimits,
} from '../../domain/memory.ts';
import type { Standing } from '../../domain/person.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Trigger } from '../../domain/trigger.ts';
import type { Db } from '../../ledger/database.ts';
import { eventsOfKinds } from '../../ledger/events.ts';
import { keptMemories } from '../../ledger/memories.ts';
import type { Proposal } from '../../policy/decision.ts';

const forgottenNamed = 50;

const chatOfTrigger = (trigger: Trigger): string | null =>
  trigger.kind === 'message' ? memoryChat(trigger) : null;

async function shownIn(db: Db, repository: RepositoryKey, chat: string | null): Promise<ShownMemory[]> {
  const shown = (memory: Memory): ShownMemory => ({
    id: memory.id,
    text: memory.text,
    isPrivate: isHiddenIn(chat, memory),
  });
  return withinLimits(await keptMemories(db, repository)).map(shown);
}

/** An outsider could talk the router into retelling a chat's note, so it judges their message without those. */
export async function memoriesForRouter(
  db: Db,
  repository: RepositoryKey,
  trigger: Trigger,
  standing: Standing,
): Promise<ShownMemory[]> {
  const shown = await shownIn(db, repository, chatOfTrigger(trigger));
  return shown.filter(({ isPrivate }) => !isPrivate || standing === 'allowed');
}

/** A worker writes on the forge, wherever it was asked. */
export const memoriesForWorker = (db: Db, repository: RepositoryKey): Promise<ShownMemory[]> =>
  shownIn(db, repository, null);

/** The ids of those that an earlier turn had, finished or not, and that count no longer. */
export async function forgottenSince(
  db: Db,
  ticket: Ticket,
  kept: readonly ShownMemory[],
): Promise<string[]> {
  if (!ticket.session) return [];
  const turns = await eventsOfKinds(db, ticket.id, ['turnBegan']);
  const had = new Set(turns.flatMap(({ body }) => (body.kind === 'turnBegan' && body.memories) || []));
  return [...had].filter((id) => !kept.some((memory) => memory.id === id)).slice(-forgottenNamed);
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Why a tool call that would be posted in `chat`, or else on the forge, is refused. */
export async function recitalRefusal(
  db: Db,
  repository: RepositoryKey,
  input: unknown,
  chat: string | null = null,
): Promise<string | undefined> {
  const hidden = (await keptMemories(db, repository)).filter((memory) => isHiddenIn(chat, memory));
  const recited = recitedIn(textsIn(input).join(' '), hidden);
  return (
    recited &&
    `Nothing was recorded: that repeats ${recited.id}, which is private. Leave its words out, name it by its id if you must, and call again.`
  );
}

/** The title goes to the forge, and the rest to where the message was written. */
export async function routerRecitalRefusal(
  db: Db,
  repository: RepositoryKey,
  trigger: Trigger,
  { title, reply, acknowledgement, triage }: Proposal,
): Promise<string | undefined> {
  const said = [reply, acknowledgement, triage];
  return (
    (await recitalRefusal(db, repository, said, chatOfTrigger(trigger))) ??
    recitalRefusal(db, repository, title)
  );
}
