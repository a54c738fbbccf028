import { coversName, forgeOf, type Repository, withoutForge } from '../domain/repository.ts';
import { sourceOf } from '../domain/thread.ts';
import type { Message } from '../domain/trigger.ts';

/** The names and patterns that chats may ask about: under one chat's scope, or under its source's name for all. */
export type ChatAccess = Readonly<Record<string, readonly string[]>>;

/**
 * Of the repositories that are served, those that a message's chat may ask about. Whoever is in a chat reads what
 * Steward says there, so a private one must be listed, unless it began as the only one. One that is merely the last
 * to be left stays closed.
 */
export function openToChat(
  served: readonly Repository[],
  { scope, thread }: Pick<Message, 'scope' | 'thread'>,
  access: ChatAccess = {},
): Repository[] {
  const listed = access[scope] ?? access[sourceOf(thread)];
  if (listed) return served.filter((repository) => isListed(listed, repository));
  return served.filter(({ key, forge, isPrivate }) => !isPrivate || key === forge);
}

export function isListed(entries: readonly string[], repository: Repository): boolean {
  return entries.some((entry) => covers(entry, repository));
}

function covers(entry: string, { forge, name, formerNames }: Repository): boolean {
  const pattern = withoutForge(entry);
  return (forgeOf(entry) ?? forge) === forge && (coversName(pattern, name) || formerNames.includes(pattern));
}
