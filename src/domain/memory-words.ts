// What Steward says about notes. A restored ledger reads the ids back from how these replies start.
import { code, fenced } from './markdown.ts';
import { isHiddenIn, type Memory, memoryLimits, totalLength } from './memory.ts';
import { bullets, paragraphs } from './reply-templates.ts';
import { forgeOf, withoutForge } from './repository.ts';
import { isoTime } from './time.ts';

const namesListed = 20;

const starts = { noted: 'Noted as ', forgot: 'Forgot ', proposed: 'I propose a note, ' } as const;
export const memoryReplyStarts = Object.values(starts);

/** The notes that one of Steward's replies says it has kept, forgotten or proposed. */
export function idsInReply(text: string, what: keyof typeof starts): string[] {
  if (!text.startsWith(starts[what])) return [];
  const [ids = ''] = /^M-\d{1,9}(?:, M-\d{1,9})*/.exec(text.slice(starts[what].length)) ?? [];
  return ids === '' ? [] : ids.split(', ');
}

/** The note whose proposal a person quotes. */
export const proposalNamedIn = (quote: string): string | undefined =>
  /I propose a note, (M-\d{1,9})\b/.exec(quote)?.[1];

/** Gives a command as a person would write it. */
export type CommandWriter = (words: string) => string;

export const commandsFor =
  (handle: string | undefined): CommandWriter =>
  (words) =>
    code(handle ? `@${handle} ${words}` : words);

export const suggestAgentsFile = 'What the whole team and its other tools should see belongs in `AGENTS.md`.';

export function noted({ id, chat }: Memory, repository: string, written: CommandWriter): string {
  return paragraphs(
    `${starts.noted}${id}. I follow it in ${code(repository)} from my next step on, within the same limits as before. ` +
      `Editing your message does not change it: ${written(`forget ${id}`)} removes it.`,
    chat === null ? '' : 'I list its words only in this chat.',
    suggestAgentsFile,
  );
}

export const forgot = (ids: readonly string[]): string =>
  `${starts.forgot}${ids.join(', ')}. Open tickets hear of that at their next turn.`;

export function proposal({ id, text }: Memory, written: CommandWriter): string {
  return paragraphs(
    `${starts.proposed}${id}, so that later work in this repository needs no such correction:`,
    // A code block does not wrap, so it would keep the end of a long line out of sight.
    code(text),
    `It counts only if someone on my allow list writes ${written(`approve ${id}`)} here. ` +
      `For other words, write ${written('remember: …')}.`,
  );
}

export function listing(
  repository: string,
  memories: readonly Memory[],
  chat: string | null,
  written: CommandWriter,
): string {
  const kept = memories.filter(({ state }) => state === 'kept');
  const proposed = memories.filter(({ state }) => state === 'proposed');
  const size = `${kept.length} of ${memoryLimits.count}, with ${totalLength(kept)} of ${memoryLimits.total} characters`;
  return paragraphs(
    `My notes for ${code(repository)}: ${kept.length > 0 ? size : 'none'}.`,
    ...kept.map((memory) =>
      isHiddenIn(chat, memory)
        ? `${memory.id} was given in a chat, and is shown only there.`
        : `${memory.id}, ${describeOrigin(memory)}\n${fenced(memory.text)}`,
    ),
    proposed.length > 0
      ? `Proposed, and not approved: ${proposed.map(({ id, ticket }) => `${id} (${ticket ?? ''})`).join(', ')}.`
      : '',
    `${written('remember: TEXT')} adds one${kept[0] ? `, and ${written(`forget ${kept[0].id}`)} removes one` : ''}. ${suggestAgentsFile}`,
  );
}

/** The operator's account or token is not for a thread's readers. */
function describeOrigin({ who, url, ticket, at }: Memory): string {
  const login = who && (forgeOf(who) ? withoutForge(who) : who);
  const person = url && login ? code(login) : 'the operator';
  const how = ticket ? `proposed by ${ticket} and approved by` : 'from';
  return `${how} ${person} on ${isoTime(at).slice(0, 10)}${url ? `: ${url}` : ''}`;
}

export const refused = (why: string): string => `I did nothing. ${why}`;

export const faults = {
  empty: 'The note is empty. Give its words.',
  tooLong: (length: number): string =>
    `The note has ${length} characters, and one may have ${memoryLimits.length}. Shorten it, or put it in \`AGENTS.md\`.`,
  secret:
    'The note seems to hold a secret, so it is not stored. Name the variable instead of its value. ' +
    'If others could read a real one, delete the message and replace the secret.',
  quote:
    'The note holds a quote or an earlier e-mail, and I keep only what you say yourself. Write it without that.',
  relayed: 'Someone else wrote that text, and I keep only what you say yourself. Write it in a new message.',
  full: (kept: readonly Memory[]): string =>
    `This repository has ${kept.length} notes with ${totalLength(kept)} characters, and may have ${memoryLimits.count} ` +
    `with ${memoryLimits.total}. Forget one first, or move some to \`AGENTS.md\`.`,
  known: (id: string): string => `${id} says that already.`,
  /** The same whether it never was, is forgotten or is another repository's. */
  unknown: (id: string): string => `${id} is no note of this repository.`,
  approved: (id: string): string => `${id} counts already.`,
  unseen: (id: string, url: string | null): string =>
    url
      ? `${id} can be approved only after its words, where I posted them: ${url}`
      : `${id} is not posted, so you cannot have read it.`,
  altered: (id: string, written: CommandWriter): string =>
    `My proposal of ${id} was edited or deleted, so I cannot tell which words you read. Give them with ${written('remember: …')}.`,
  misspelt: (written: CommandWriter): string =>
    `Did you mean ${written('memories')}? If so, write just that.`,
  otherRepository: (repository: string): string =>
    `This thread is about ${code(repository)}, and reaches the notes of no other. Leave the name out.`,
  closed: 'No such repository is open to you in this chat.',
};

export function whichRepository(names: readonly string[], example: string): string {
  const more = names.length > namesListed ? [`and ${names.length - namesListed} more`] : [];
  return paragraphs(
    refused(`Say which repository you mean, as in ${example}.`),
    bullets([...names.slice(0, namesListed).map(code), ...more]),
  );
}

export const lostInRestore = (id: string, written: CommandWriter): string =>
  `I have lost the note ${id}, since my records were restored from a backup. Give it again with ${written('remember: …')}.`;
