import type { Receipt } from '../../domain/receipt.ts';
import { sourceOf } from '../../domain/thread.ts';
import type { Message } from '../../domain/trigger.ts';
import { conventionsForSource } from '../../platforms/conventions.ts';

/** Whether a message was written before one of Steward's posts. `at` is when the receipt was made. */
export function isBefore(
  message: Message,
  { state, url, at, sentAt = at }: Receipt & { at: number },
): boolean {
  const conventions = conventionsForSource(sourceOf(message.thread));
  // Times are the last resort, since the source's clock is another and may count whole seconds.
  return (
    state === 'pending' ||
    (conventions?.isEarlier?.(message.url, url ?? '') ?? Date.parse(message.at) + 1000 <= sentAt)
  );
}
