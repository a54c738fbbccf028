import type { Concern } from '../../domain/concern.ts';
import { labelRepositories, type Repository, type RepositoryKey } from '../../domain/repository.ts';
import { type ChatAccess, openToChat } from '../../policy/chat-access.ts';
import { mayNameAnyRepository } from './concerns.ts';

/** What one chat may be shown. */
export interface ChatView {
  mayRead(concern: Concern): boolean;
  /** Nothing where there is only one. */
  labelOf(repository: RepositoryKey): string | undefined;
}

/** A chat reads of the repositories that it may ask about, and nothing that was asked for in another chat. */
export function chatView(
  chat: string,
  repositories: readonly Repository[],
  access: ChatAccess | undefined,
): ChatView {
  const open = new Set(openToChat(repositories, { scope: chat, thread: chat }, access).map(({ key }) => key));
  const labels = labelRepositories(repositories);
  return {
    mayRead(concern) {
      if (concern.topic !== 'problem' && (concern.chat ?? chat) !== chat) return false;
      if (concern.repository) return open.has(concern.repository);
      return open.size === repositories.length || !mayNameAnyRepository(concern);
    },
    labelOf: (key) => (repositories.length > 1 ? labels.get(key) : undefined),
  };
}
