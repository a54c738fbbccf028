// A reply that is owed is a receipt, whose `state` and `reason` say why it is unsent.
// The order of sending and the back-off are in domain/receipt.ts.
import { buttonsUnder } from '../../domain/button.ts';
import { describeAction, isForgeAction } from '../../domain/forge-action.ts';
import { messageOf } from '../../domain/message-of.ts';
import {
  afterSendEvent,
  failuresBeforePassing,
  isReply,
  nextToSend,
  type Receipt,
  type Reply,
  type SendEvent,
} from '../../domain/receipt.ts';
import { repositoryOf } from '../../domain/repository.ts';
import { sourceOf, type ThreadId } from '../../domain/thread.ts';
import { isPaused } from '../../ledger/facts.ts';
import { pendingReceipts, readReceipt, storeReceipt } from '../../ledger/receipts.ts';
import { isUnserved } from '../../ledger/repositories.ts';
import { readIdentity, outgoingKey, writeStamp } from '../../ledger/stamps.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { Outgoing } from '../../platforms/source.ts';
import { type AppContext, sourceFor } from '../context.ts';
import { CalledOff, faultOf } from '../failures.ts';
import { attemptAction, noteFailedAction } from './forge-actions.ts';

export interface NextReceipt {
  readonly key: string;
  readonly summary: string;
  readonly dueIn: number;
  readonly isReaction: boolean;
}

export async function nextReceipt(
  { ledger: { db } }: AppContext,
  thread: ThreadId,
): Promise<NextReceipt | undefined> {
  if (await isUnserved(db, repositoryOf(thread))) return undefined;
  const next = nextToSend(await pendingReceipts(db, thread), await isPaused(db));
  return (
    next && {
      key: next.key,
      summary: describeReceipt(next),
      dueIn: Math.max(0, Math.ceil(next.dueAt - Date.now())),
      isReaction: next.content.kind === 'reaction',
    }
  );
}

export type SendOutcome = Pick<Receipt, 'state' | 'url' | 'reason'>;

/** One step toward sending a receipt once: an attempt or, while one is in doubt, a look for it. */
export async function sendReceipt(app: AppContext, key: string): Promise<SendOutcome> {
  const receipt = await readReceipt(app.ledger.db, key);
  if (receipt.state === 'pending' && receipt.dueAt <= Date.now()) await new SendAttempt(app, receipt).make();
  const { state, url, reason } = await readReceipt(app.ledger.db, key);
  return { state, url, reason };
}

function describeReceipt({ content, misses, ticket }: Receipt): string {
  if (content.kind === 'reaction') return 'React with eyes';
  if (content.kind === 'removal') return 'Remove the copy of a reply';
  if (isForgeAction(content)) return `Try to ${describeAction(content)}`;
  if (content.replaces && misses === null) return `Reword a reply of ${ticket ?? ''}`;
  return `${misses === null ? 'Send' : 'Look for'} the ${content.kind} reply${ticket ? ` of ${ticket}` : ''}`;
}

class SendAttempt {
  readonly #app: AppContext;
  readonly #receipt: Receipt;
  readonly #thread: ThreadId;
  /** The receipt's time as this attempt last left it. Any other means that a later attempt has taken over. */
  #dueAt: number;

  constructor(app: AppContext, receipt: Receipt) {
    const { content } = receipt;
    this.#app = app;
    this.#receipt = receipt;
    this.#thread = content.kind === 'reaction' ? content.message.thread : content.to.thread;
    this.#dueAt = receipt.dueAt;
  }

  async make(): Promise<void> {
    const event = await this.#act().catch((error: unknown) => this.#failure(error));
    if (!event) return;
    await this.#app.ledger.transact(async (tx) => {
      const receipt = await readReceipt(tx.db, this.#receipt.key);
      if (event.kind === 'sent' || receipt.dueAt === this.#dueAt) await this.#store(tx, receipt, event);
    });
  }

  async #act(): Promise<SendEvent> {
    const { content, misses, key } = this.#receipt;
    const source = sourceFor(this.#app, this.#thread);
    if (content.kind === 'reaction') {
      await source.react(content.message);
      return { kind: 'sent', url: null };
    }
    if (content.kind === 'removal') return this.#removeCopies(content.of);
    if (isForgeAction(content)) return attemptAction(this.#app, content, this.#receipt, () => this.#claim());

    const edited = content.replaces && misses === null && (await this.#edit(content.replaces, content));
    if (edited) return { kind: 'sent', url: edited };
    const outgoing = await this.#outgoing(key, content, this.#receipt.ticket);
    const url = await (misses === null ? source.send(outgoing, () => this.#claim()) : source.find(outgoing));
    return url === undefined ? { kind: 'missed' } : { kind: 'sent', url };
  }

  async #outgoing(key: string, reply: Reply, ticket: string | null): Promise<Outgoing> {
    const { ledger, startedAt } = this.#app;
    const { to, text, comments, commit } = reply;
    const stamp = writeStamp(await readIdentity(ledger.db, startedAt), reply, ticket);
    const buttons = buttonsUnder(reply.kind, ticket);
    return { key: await outgoingKey(ledger.db, key), stamp, to, text, comments, commit, buttons };
  }

  /** Gives the earlier reply's URL, or nothing if there is none to edit, so that this one must be posted. */
  async #edit(earlier: string, reply: Reply): Promise<string | undefined> {
    const { url, ticket } = await readReceipt(this.#app.ledger.db, earlier);
    const source = sourceFor(this.#app, this.#thread);
    return url && (await source.edit?.(url, await this.#outgoing(earlier, reply, ticket))) ? url : undefined;
  }

  async #removeCopies(key: string): Promise<SendEvent> {
    const { ledger } = this.#app;
    const { content, ticket } = await readReceipt(ledger.db, key);
    const source = sourceFor(this.#app, this.#thread);
    const url = isReply(content) && (await source.removeCopies?.(await this.#outgoing(key, content, ticket)));
    if (url)
      await ledger.transact(async (tx) => storeReceipt(tx, { ...(await readReceipt(tx.db, key)), url }));
    return { kind: 'sent', url: null };
  }

  async #claim(): Promise<AbortSignal> {
    const { ledger, writeTimeout } = this.#app;
    const deadline = await ledger.transact(async (tx) => {
      const receipt = await readReceipt(tx.db, this.#receipt.key);
      const isOurs = receipt.state === 'pending' && !receipt.withdrawn && receipt.dueAt === this.#dueAt;
      if (!isOurs || (!receipt.duringPause && (await isPaused(tx.db))))
        throw new CalledOff('Not to be sent now.');
      await this.#store(tx, receipt, { kind: 'claimed', deadline: tx.now + writeTimeout });
      return tx.now + writeTimeout;
    });
    return AbortSignal.timeout(Math.max(0, deadline - Date.now()));
  }

  #failure(error: unknown): SendEvent | undefined {
    if (error instanceof CalledOff) return undefined;
    const { content, misses, failures } = this.#receipt;
    const fault = faultOf(error);
    const reason = this.#app.redact(messageOf(error));
    const looking = misses !== null;
    if (fault.kind === 'rateLimited') return { ...fault, looking };
    // Eyes that come late tell nobody anything.
    const tooLate = content.kind === 'reaction' && failures + 1 >= failuresBeforePassing;
    if (fault.kind === 'gone' || tooLate) return { kind: 'gone', reason };
    return { kind: looking ? 'lookFailed' : fault.kind, reason };
  }

  async #store(tx: Tx, receipt: Receipt, event: SendEvent): Promise<void> {
    const { sources, replies } = this.#app.repositories.ofThread(this.#thread) ?? this.#app;
    const longest = Math.max(...[...sources.values()].map((source) => source.settleTime));
    const settleTime = sources.get(sourceOf(this.#thread))?.settleTime ?? longest;
    const next = afterSendEvent(receipt, event, tx.now, { ...replies, settleTime });
    this.#dueAt = next.dueAt;
    await storeReceipt(tx, next);
    if (event.kind === 'gone') await noteFailedAction(tx, receipt, event.reason);
  }
}
