import { setImmediate } from 'node:timers/promises';
import { type Person, samePerson } from '../../../domain/person.ts';
import type { Message } from '../../../domain/trigger.ts';
import { findAddressee } from '../../../intake/mentions.ts';
import { addresseeOfText, type AuthoredText, openingText } from '../authored-text.ts';
import { type Edits, lastRetitle, type TextEdit } from '../edits.ts';
import { ForgeError } from '../forge-error.ts';
import { toIso } from '../items.ts';
import { toOwnPost } from '../marker.ts';
import type { ForgePoll } from './forge-poll.ts';

/** A message but for its sender, which depends on who edited it. */
export type MessageCandidate = { readonly id: string; readonly authored: AuthoredText } & (
  | { readonly kind: 'new'; readonly addressee: Message['addressee'] }
  /** It mentions Steward now. If it was stored without a mention, it has certainly been edited. */
  | { readonly kind: 'edited'; readonly wasStored: boolean }
  /** Someone pointed Steward at it, by label or assignment. */
  | { readonly kind: 'pointed'; readonly actor: Person; readonly at: number }
);

export function mentionId(message: string): string {
  return `${message}:mention`;
}

/** Notes a writing if it is new, or if an edit may have added a mention to it. */
export async function consider(context: ForgePoll, authored: AuthoredText): Promise<void> {
  const { account, handles } = context.connection;
  const { thread } = authored.content;
  const start = context.startOf(thread);
  if (authored.updated < start) return;
  if (samePerson(authored.author, account)) {
    // An issue that Steward opened has a key too, but is no reply.
    const wasPostedHere = authored.created >= Math.max(start, context.arrivalOf(thread));
    const post = authored.title === undefined && wasPostedHere ? toOwnPost(authored) : undefined;
    if (post) context.ownPosts.push(post);
    return;
  }

  // A page of long texts must not hold up other work.
  await setImmediate();
  const addressee = addresseeOfText(authored, handles);
  if (authored.created >= start && (await context.isNew(authored.id))) {
    context.candidates.set(authored.id, { kind: 'new', id: authored.id, authored, addressee });
    return;
  }
  const id = mentionId(authored.id);
  if (addressee !== 'steward' || !(await context.isNew(id))) return;
  const stored = await context.request.recordedMessage(authored.id);
  if (stored?.addressee === 'steward') return;
  context.candidates.set(id, { kind: 'edited', id, authored, wasStored: stored !== undefined });
}

/** Asks about all candidates at once. Even one with equal stamps may have been edited within its second. */
export async function resolveSenders(context: ForgePoll): Promise<Message[]> {
  const candidates = [...context.candidates.values()];
  const edits = await context.reader.edits(
    candidates.map(({ authored }) => authored),
    context.request.signal,
  );
  return candidates.flatMap((candidate): Message[] => {
    const act = decidingEdit(context, candidate, edits);
    if (!act) return [];
    const sender = act.by ?? context.ids.deletedAccount;
    if (samePerson(sender, context.connection.account)) return [];
    const addressee = candidate.kind === 'new' ? candidate.addressee : 'steward';
    if (!act.by && addressee === 'steward') noteUnknownEditor(context, candidate);
    return [
      {
        kind: 'message',
        id: candidate.id,
        ...candidate.authored.content,
        text: textAsOf(candidate.authored, act),
        at: toIso(act.at),
        sender,
        addressee,
        ...(act.by && !samePerson(sender, candidate.authored.author) && { isRelayed: true }),
      },
    ];
  });
}

function noteUnknownEditor(
  { connection, skipped }: ForgePoll,
  { id, authored: { content } }: MessageCandidate,
): void {
  const reason = `${content.url} was edited, and ${connection.title} does not tell by whom. Ask again in a new comment.`;
  skipped.push({ id: `${id}:editor`, thread: content.thread, reason });
}

/** Who made the message what it is, and when. Nobody vouches for what a text was changed to after their act. */
function decidingEdit(context: ForgePoll, candidate: MessageCandidate, edits: Edits): TextEdit | undefined {
  const act = originalEdit(context, candidate, edits);
  // An author who is no writer could change the text under another's label, and hide that with a comment.
  const hidden = candidate.kind === 'pointed' ? edits.possible(candidate.authored) : undefined;
  const edit = edits.lastOfText(candidate.authored) ?? hidden;
  return act && edit && edit.at >= act.at ? edit : act;
}

function originalEdit(context: ForgePoll, candidate: MessageCandidate, edits: Edits): TextEdit | undefined {
  const { authored } = candidate;
  switch (candidate.kind) {
    case 'new': {
      // Whoever only tidies a title has not asked for what the body says.
      const retitle = mentions(context, authored.title ?? '') ? lastRetitle(authored) : undefined;
      const { at, by } = retitle ??
        edits.lastOfText(authored) ?? { at: authored.created, by: authored.author };
      return { at: Math.max(at, authored.created), by };
    }
    case 'pointed':
      return { at: candidate.at, by: candidate.actor };
    case 'edited':
      return candidate.wasStored
        ? editOfStored(context, authored, edits)
        : editOfOld(context, authored, edits);
  }
}

/** A title that someone else has given it since is no part of the sender's message. */
function textAsOf({ retitles = [], parts, content }: AuthoredText, { at, by }: TextEdit): string {
  const seen = retitles.findLastIndex(
    ({ created_at, actor }) => created_at < at || (by && samePerson(actor, by)),
  );
  const title = retitles[seen + 1]?.rename?.from;
  return title === undefined ? content.text : openingText(title, parts[0]?.text ?? '');
}

function editOfStored(context: ForgePoll, authored: AuthoredText, edits: Edits): TextEdit {
  const edit = mentioningEdit(context, authored, edits);
  if (!edit && edits.knows(authored) && context.mayLag(authored.updated)) {
    throw new ForgeError(`${context.connection.title} does not show yet who edited ${authored.content.url}`, {
      kind: 'unclear',
    });
  }
  return edit ?? { at: authored.updated };
}

/** A message from before the first start was never stored, so only the forge knows what it said then. */
function editOfOld(context: ForgePoll, authored: AuthoredText, edits: Edits): TextEdit | undefined {
  const edit = mentioningEdit(context, authored, edits);
  const start = context.startOf(authored.content.thread);
  if (!edit || edit.at < start) return undefined;
  const oldTitle = authored.retitles?.find(({ created_at }) => created_at >= start)?.rename?.from;
  const before = [oldTitle ?? authored.title ?? '', ...edits.textsBefore(authored, start)];
  return before.some((text) => mentions(context, text)) ? undefined : edit;
}

/** The last edit of the parts that hold the mention. */
function mentioningEdit(context: ForgePoll, authored: AuthoredText, edits: Edits): TextEdit | undefined {
  const parts = authored.parts.filter(({ text }) => mentions(context, text));
  if (parts.length > 0) return edits.lastOfText({ ...authored, parts });
  return lastRetitle(authored);
}

function mentions(context: ForgePoll, text: string): boolean {
  return findAddressee(text, context.connection.handles) === 'steward';
}
