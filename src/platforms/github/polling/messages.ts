import { setImmediate } from 'node:timers/promises';
import { type Person, samePerson } from '../../../domain/person.ts';
import type { Message } from '../../../domain/trigger.ts';
import { addresseeOf } from '../../../intake/mentions.ts';
import { type TextEdit, Edits, lastRetitle } from '../edits.ts';
import { GitHubError } from '../github-error.ts';
import { deletedAccount, isoOf } from '../payloads.ts';
import { ownPostOf } from '../replies.ts';
import { addresseeOfWriting, openingText, type Writing } from '../writings.ts';
import type { GitHubPoll } from './pass.ts';

/** A message but for its sender, which depends on who edited it. */
export type MessageCandidate = { readonly id: string; readonly writing: Writing } & (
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
export async function consider(pass: GitHubPoll, writing: Writing): Promise<void> {
  const { account, handles } = pass.connection;
  if (writing.updated < pass.start) return;
  if (samePerson(writing.author, account)) {
    // An issue that Steward opened has a key too, but is no reply.
    const post =
      writing.title === undefined && writing.created >= pass.start ? ownPostOf(writing) : undefined;
    if (post) pass.ownPosts.push(post);
    return;
  }

  // A page of long texts must not hold up other work.
  await setImmediate();
  const addressee = addresseeOfWriting(writing, handles);
  if (writing.created >= pass.start && (await pass.isNew(writing.id))) {
    pass.candidates.set(writing.id, { kind: 'new', id: writing.id, writing, addressee });
    return;
  }
  const id = mentionId(writing.id);
  if (addressee !== 'steward' || !(await pass.isNew(id))) return;
  const stored = await pass.request.recordedMessage(writing.id);
  if (stored?.addressee === 'steward') return;
  pass.candidates.set(id, { kind: 'edited', id, writing, wasStored: stored !== undefined });
}

/** Asks about all candidates at once. Even one with equal stamps may have been edited within its second. */
export async function messagesOf(pass: GitHubPoll): Promise<Message[]> {
  const candidates = [...pass.candidates.values()];
  const edits = await Edits.of(
    pass.client,
    candidates.map(({ writing }) => writing),
    pass.request.signal,
  );
  return candidates.flatMap((candidate): Message[] => {
    const act = actOf(pass, candidate, edits);
    if (!act) return [];
    const sender = act.by ?? deletedAccount;
    if (samePerson(sender, pass.connection.account)) return [];
    const addressee = candidate.kind === 'new' ? candidate.addressee : 'steward';
    return [
      {
        kind: 'message',
        id: candidate.id,
        ...candidate.writing.content,
        text: textAsOf(candidate.writing, act),
        at: isoOf(act.at),
        sender,
        addressee,
      },
    ];
  });
}

/** Who made the message what it is, and when. Nobody vouches for what a text was changed to after their act. */
function actOf(pass: GitHubPoll, candidate: MessageCandidate, edits: Edits): TextEdit | undefined {
  const act = firstAct(pass, candidate, edits);
  const edit = edits.lastOfText(candidate.writing);
  return act && edit && edit.at >= act.at ? edit : act;
}

function firstAct(pass: GitHubPoll, candidate: MessageCandidate, edits: Edits): TextEdit | undefined {
  const { writing } = candidate;
  switch (candidate.kind) {
    case 'new': {
      // Whoever only tidies a title has not asked for what the body says.
      const retitle = mentions(pass, writing.title ?? '') ? lastRetitle(writing) : undefined;
      const { at, by } = retitle ?? edits.lastOfText(writing) ?? { at: writing.created, by: writing.author };
      return { at: Math.max(at, writing.created), by };
    }
    case 'pointed':
      return { at: candidate.at, by: candidate.actor };
    case 'edited':
      return candidate.wasStored ? editOfStored(pass, writing, edits) : editOfOld(pass, writing, edits);
  }
}

/** A title that someone else has given it since is no part of the sender's message. */
function textAsOf({ retitles = [], parts, content }: Writing, { at, by }: TextEdit): string {
  const seen = retitles.findLastIndex(
    ({ created_at, actor }) => created_at < at || (by && samePerson(actor, by)),
  );
  const title = retitles[seen + 1]?.rename?.from;
  return title === undefined ? content.text : openingText(title, parts[0]?.text ?? '');
}

function editOfStored(pass: GitHubPoll, writing: Writing, edits: Edits): TextEdit {
  const edit = mentioningEdit(pass, writing, edits);
  if (!edit && edits.knows(writing) && pass.mayLag(writing.updated)) {
    throw new GitHubError(`GitHub does not show yet who edited ${writing.content.url}`, { kind: 'unclear' });
  }
  return edit ?? { at: writing.updated };
}

/** A message from before the first start was never stored, so only GitHub knows what it said then. */
function editOfOld(pass: GitHubPoll, writing: Writing, edits: Edits): TextEdit | undefined {
  const edit = mentioningEdit(pass, writing, edits);
  if (!edit || edit.at < pass.start) return undefined;
  const oldTitle = writing.retitles?.find(({ created_at }) => created_at >= pass.start)?.rename?.from;
  const before = [oldTitle ?? writing.title ?? '', ...edits.textsBefore(writing, pass.start)];
  return before.some((text) => mentions(pass, text)) ? undefined : edit;
}

/** The last edit of the parts that hold the mention. */
function mentioningEdit(pass: GitHubPoll, writing: Writing, edits: Edits): TextEdit | undefined {
  const parts = writing.parts.filter(({ text }) => mentions(pass, text));
  if (parts.length > 0) return edits.lastOfText({ ...writing, parts });
  return lastRetitle(writing);
}

function mentions(pass: GitHubPoll, text: string): boolean {
  return addresseeOf(text, pass.connection.handles) === 'steward';
}
