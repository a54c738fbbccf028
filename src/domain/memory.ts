// A repository's standing notes. People read "note"; the code says "memory", since a `Note` is the host's word to a worker.
import { forgeOf, type RepositoryKey } from './repository.ts';
import type { Message } from './trigger.ts';

/** Sizes are in characters. A repository's notes are few enough that every prompt can have them all. */
export const memoryLimits = {
  length: 1000,
  count: 50,
  total: 10_000,
  proposalsOfTicket: 3,
  /** Of a repository. A further one takes the place of the oldest. */
  proposals: 20,
} as const;

export interface Memory {
  /** `M-3`, unique across repositories. */
  readonly id: string;
  readonly repository: RepositoryKey;
  /** Only a `kept` one reaches a model. A `forgotten` one has no text, and stays so that its id is never used again. */
  readonly state: 'proposed' | 'kept' | 'forgotten';
  readonly text: string;
  /** Who gave or approved it, as the audit trail names them. Null while it is only proposed. */
  readonly who: string | null;
  /** The message in which they did. Null for the operator's. */
  readonly url: string | null;
  /** The chat that it was given in, outside which its words are not shown. */
  readonly chat: string | null;
  /** The ticket whose worker proposed it, and the receipt of that post. */
  readonly ticket: string | null;
  readonly receipt: string | null;
  readonly at: number;
}

/** As a model gets it. */
export interface ShownMemory extends Pick<Memory, 'id' | 'text'> {
  /** Its readers are fewer than those of what the model writes. */
  readonly isPrivate: boolean;
}

export const memoryId = (number: number): string => `M-${number}`;

/** Also of `m-3`. */
export function memoryNumber(id: string): number | undefined {
  const [, digits] = /^m-?([1-9]\d{0,8})$/i.exec(id.trim()) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

export const characterCount = (text: string): number => Array.from(text).length;

export const totalLength = (memories: readonly Pick<Memory, 'text'>[]): number =>
  memories.reduce((sum, { text }) => sum + characterCount(text), 0);

export function hasRoomFor(text: string, kept: readonly Pick<Memory, 'text'>[]): boolean {
  return kept.length < memoryLimits.count && totalLength(kept) + characterCount(text) <= memoryLimits.total;
}

/** The newest that fit. That is all of them, unless a restore has brought back some that the operator had removed. */
export function withinLimits(kept: readonly Memory[]): Memory[] {
  let left: number = memoryLimits.total;
  const newest = kept.slice(-memoryLimits.count);
  return newest.slice(newest.findLastIndex(({ text }) => (left -= characterCount(text)) < 0) + 1);
}

/** Null on a forge. Direct chats share one scope, so each is told from the others by its person. */
export function memoryChat({ scope, sender }: Pick<Message, 'scope' | 'sender'>): string | null {
  if (forgeOf(sender.source)) return null;
  return scope.endsWith(':direct') ? `${scope}:${sender.id}` : scope;
}

export const isHiddenIn = (chat: string | null, memory: Pick<Memory, 'chat'>): boolean =>
  memory.chat !== null && memory.chat !== chat;

/** In letters and digits. A shorter note turns up in ordinary sentences. */
const recital = { shortest: 16, stretch: 60 };

const comparableLetters = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');

/** The note that a text repeats, whole or in a long stretch, whatever its case and punctuation. */
export function recitedIn<Known extends Pick<Memory, 'text'>>(
  text: string,
  memories: readonly Known[],
): Known | undefined {
  if (memories.length === 0) return undefined;
  const said = comparableLetters(text);
  const stretches = new Map<string, Known>();
  for (const memory of memories) {
    const letters = comparableLetters(memory.text);
    if (letters.length < recital.shortest) continue;
    if (letters.length < recital.stretch && said.includes(letters)) return memory;
    for (let end = recital.stretch; end <= letters.length; end++)
      stretches.set(letters.slice(end - recital.stretch, end), memory);
  }
  for (let end = recital.stretch; stretches.size > 0 && end <= said.length; end++) {
    const memory = stretches.get(said.slice(end - recital.stretch, end));
    if (memory) return memory;
  }
  return undefined;
}

/** The notes of each of a ticket's turns, one line for turns in a row that had the same. Empty if none had any. */
export function describeTurnMemories(turns: readonly (readonly string[])[]): string[] {
  const had = turns.map((ids) => ids.join(', '));
  if (had.every((ids) => ids === '')) return [];
  const starts = had.flatMap((ids, index) => (ids === had[index - 1] ? [] : [index]));
  return starts.map((start, index) => {
    const end = starts[index + 1] ?? had.length;
    return `${end > start + 1 ? `Turns ${start + 1} to ${end}` : `Turn ${end}`}: ${had[start] || 'none'}`;
  });
}
