import { sourceOf } from '../../domain/thread.ts';
import type { Batch, PollRequest } from '../source.ts';
import { type ChatAdapter, chatMessagesSearched, gather } from './adapter.ts';
import { isRefusal, nothingIfGone } from './chat-error.ts';
import { type ChatCursor, chatIn, type ChatState, readCursor } from './cursor.ts';
import { type ChatPoll, Findings } from './findings.ts';
import { type ChatHint, readHint } from './hints.ts';
import { type ChatMessage, type ChatPlace, chatThreadId } from './message.ts';
import { beginSweep, chatTroubles, sweepChat } from './sweep.ts';

const chatsPerPoll = 10;
/** A hint is normally read within a second or two. */
const lateAfter = 10_000;

type MessageHint = Extract<ChatHint, { message: string }>;

/** A hinted poll reads the messages that it names. A routine poll, or a new connection, sweeps the chats. */
export async function pollChats(adapter: ChatAdapter, given: PollRequest): Promise<Batch> {
  const request = { ...given, watched: given.watched.filter((thread) => sourceOf(thread) === adapter.name) };
  const hints = [...new Set(request.hints)].map(readHint);
  const named = hints.filter((hint) => 'message' in hint);
  const cursor = await cursorFor(adapter, request, hints);
  const context = { adapter, request, cursor, history: adapter.history(request.signal) };
  const findings = new Findings(context);

  for (const hint of await worthReading(context, named)) await readNamed(context, findings, hint);
  // A hinted poll waits for no other chat, but must not overtake what was missed in its own.
  const due = dueChats(cursor).filter(([id]) => named.length === 0 || named.some(({ chat }) => chat === id));
  for (const [id, chat] of due.slice(0, chatsPerPoll)) {
    chat.trouble = undefined;
    await sweepChat(context, findings, id, chat).catch(troubleRecorder(chat));
    chat.due = undefined;
  }

  const { triggers, threads } = await findings.conclude();
  return {
    cursor: JSON.stringify(cursor),
    triggers,
    threads,
    ownPosts: findings.ownPosts(),
    skipped: context.history.skipped,
    more: dueChats(cursor).length > 0,
    troubles: chatTroubles(adapter, cursor),
  };
}

async function cursorFor(
  adapter: ChatAdapter,
  request: PollRequest,
  hints: readonly ChatHint[],
): Promise<ChatCursor> {
  const last = request.cursor === undefined ? undefined : readCursor(request.cursor);
  const afterGap = hints.some(({ kind }) => kind === 'connected');
  if (!last || afterGap || hints.some(({ kind }) => kind === 'chats')) {
    return beginSweep(adapter, request, last, afterGap);
  }
  return hints.length === 0 && dueChats(last).length === 0 ? beginSweep(adapter, request, last, false) : last;
}

function placeNamed(hint: MessageHint): ChatPlace {
  return { chat: hint.chat, root: hint.kind === 'message' ? hint.root : hint.message };
}

/** Replies and recalls matter only in a thread that Steward knows, or is just coming to know. */
async function worthReading(
  { adapter, request }: ChatPoll,
  hints: readonly MessageHint[],
): Promise<MessageHint[]> {
  const threadOf = (hint: MessageHint): string => chatThreadId(adapter.name, placeNamed(hint));
  const wanted = new Set(hints.filter((hint) => hint.kind === 'message' && hint.wanted).map(threadOf));
  for (const thread of new Set(hints.map(threadOf))) {
    if (!wanted.has(thread) && (await request.knownThread(thread))) wanted.add(thread);
  }
  return hints.filter((hint) => wanted.has(threadOf(hint)));
}

async function readNamed(context: ChatPoll, findings: Findings, hint: MessageHint): Promise<void> {
  const { cursor, history } = context;
  const place = placeNamed(hint);
  const chat = chatIn(cursor, hint.chat, hint.kind === 'message' && hint.direct);
  const event = hint.kind === 'message' ? hint.event : undefined;
  const message = await history.message(place, hint.message, event).catch(troubleRecorder(chat));
  if (message === 'recalled' && hint.message === place.root) findings.rootRecalled(place);
  if (typeof message !== 'object') return;
  findings.add(message);
  for (const reply of (await repliesIfLate(context, message).catch(troubleRecorder(chat))) ?? [])
    findings.add(reply);
}

/** An old hint can come from a restored backup, and then Steward may have answered its message already. */
async function repliesIfLate(
  { adapter, history, request }: ChatPoll,
  message: ChatMessage,
): Promise<ChatMessage[]> {
  const { id, chat, root, topic, at, recalled } = message;
  if (recalled || at > adapter.now() - lateAfter || (await request.isRecorded(adapter.triggerIdOf(chat, id))))
    return [];
  const later = await gather(
    topic ? history.topic(topic, at) : history.chat(chat, at),
    chatMessagesSearched,
  ).catch(nothingIfGone);
  return (later ?? []).filter((one) => one.own && one.root === root);
}

function dueChats(cursor: ChatCursor): [string, ChatState][] {
  return Object.entries(cursor.chats).filter(([, chat]) => chat.due);
}

/** A chat that refuses keeps its place in the cursor, and holds up no other. A passing failure fails the poll. */
function troubleRecorder(chat: ChatState): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error)) throw error;
    chat.trouble = error.message;
    return undefined;
  };
}
