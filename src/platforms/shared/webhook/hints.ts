import { z } from 'zod';
import { parseJson } from '../../../domain/parse-json.ts';

/** What a hint asks a poll to read. It carries no fact: all that Steward acts on comes from the API. */
const hintSchema = z.union([
  z.object({
    read: z.enum(['thread', 'comments']),
    number: z.int().positive(),
    /** The trigger whose arrival shows that the forge's lists have caught up with the delivery. */
    until: z.string().optional(),
  }),
  z.object({ read: z.literal('checks'), commit: z.string(), onDefaultBranch: z.boolean() }),
  /** The pull requests that a push to their base may have brought into conflict. */
  z.object({ read: z.literal('base'), branch: z.string() }),
  /** Threads with something under way, and pull requests that a ticket has begun to watch. */
  z.object({ read: z.literal('unsettled') }),
  /** A watched thread or the default branch, which a glance has seen to differ. It is given only once. */
  z.object({ read: z.literal('state'), number: z.int().nonnegative() }),
  /** The account's listing. */
  z.object({ read: z.literal('repositories') }),
]);
export type WebhookHint = z.infer<typeof hintSchema>;

export function writeHint(hint: WebhookHint): string {
  return JSON.stringify(hintSchema.parse(hint));
}

/** Nothing for a hint of another version of Steward, which a workflow may still hold. */
export function readHint(written: string): WebhookHint | undefined {
  return hintSchema.safeParse(parseJson(written)).data;
}

type HintSender = (hint: string) => Promise<void>;

/** Seconds from each sending of a hint to the next. Together they cover the time for which the forge's lists may lag. */
const pauses = [1, 2, 4, 8, 15, 30, 60];

/**
 * Sends a hint, and again at growing intervals until a poll has answered it. No delivery says that a list has
 * caught up, that checks have gone quiet or that a conflict has been worked out, so Steward must look again.
 */
export class HintRepeater {
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #sender: HintSender | undefined;

  start(sender: HintSender): void {
    this.#sender = sender;
  }

  stop(): void {
    this.#sender = undefined;
    for (const timer of this.#timers.values()) clearTimeout(timer);
    this.#timers.clear();
  }

  notify(hint: WebhookHint): void {
    this.repeatSoon(hint);
    this.#send(writeHint(hint));
  }

  /** Starts the hint's intervals afresh. */
  repeatSoon(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), pauses);
  }

  /** Leaves intervals that are running as they are. */
  keepRepeating(hint: WebhookHint): void {
    if (!this.#timers.has(writeHint(hint))) this.repeatSoon(hint);
  }

  answered(hint: WebhookHint): void {
    this.#schedule(writeHint(hint), []);
  }

  /** A sending that fails is made up for by the next one, or by the routine poll. */
  #send(hint: string): void {
    this.#sender?.(hint).catch(() => undefined);
  }

  #schedule(hint: string, [pause, ...later]: readonly number[]): void {
    clearTimeout(this.#timers.get(hint));
    this.#timers.delete(hint);
    if (pause === undefined || !this.#sender) return;
    const again = (): void => {
      this.#schedule(hint, later);
      this.#send(hint);
    };
    this.#timers.set(hint, setTimeout(again, pause * 1000));
  }
}
