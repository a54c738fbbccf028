import { buttonsUnder } from '../../domain/button.ts';
import { oneLine } from '../../domain/markdown.ts';
import { messageOf } from '../../domain/message-of.ts';
import { failuresBeforePassing, isReply } from '../../domain/receipt.ts';
import {
  caughtUpWith,
  readTally,
  type StatusComment,
  withForgottenCost,
  writeTally,
} from '../../domain/status/comment.ts';
import { statusMilestone, type ShownStatus, shownAfterEdit } from '../../domain/status/pace.ts';
import { editRefused, lastEdits, statusMoved, statusText, whyNotUpdated } from '../../domain/status/words.ts';
import { isPaused } from '../../ledger/facts.ts';
import { readStatusFacts } from '../../ledger/progress.ts';
import { readReceipt } from '../../ledger/receipts.ts';
import { outgoingKey } from '../../ledger/stamps.ts';
import { readStatusComment, storeStatusComment } from '../../ledger/status-comments.ts';
import { readTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { unrecordedWithKey } from '../../ledger/unrecorded.ts';
import type { Source } from '../../platforms/source.ts';
import { NoSpareWrite } from '../../platforms/spare-writes.ts';
import type { NewStatus, StatusEditResult } from '../../platforms/status-edit.ts';
import { type AppContext, sourceFor } from '../context.ts';
import { CalledOff, faultOf } from '../failures.ts';

/** A forge can deny a comment that is there, as just after it was posted. */
const missesBeforeDeleted = 3;
/** The replies that a rate limit has held back get this start. */
const replyHeadStart = 30_000;
const longestBackOff = 3_600_000;

type StatusChange = Partial<StatusComment> & { readonly isStalled?: boolean };

/** One attempt to bring a status comment up to date. */
export class StatusEditAttempt {
  readonly #app: AppContext;
  readonly #comment: StatusComment;
  readonly #source: Source;
  readonly #clock: () => number;
  /** Once the write is claimed: what the comment showed, and what it will if the write is made. */
  #claim: { before: ShownStatus; after: Partial<StatusComment> } | undefined;

  constructor(app: AppContext, comment: StatusComment, clock: () => number) {
    this.#app = app;
    this.#comment = comment;
    this.#source = sourceFor(app, comment.thread);
    this.#clock = clock;
  }

  async make(isUrgent: boolean): Promise<void> {
    const change = await this.#edit(isUrgent).then(
      (result) => this.#after(result),
      (error: unknown) => this.#afterFailure(error),
    );
    if (!change) return;
    await this.#app.ledger.transact(async (tx) => {
      const comment = await readStatusComment(tx.db, this.#comment.receipt);
      const { isStalled, ...changed } = change;
      await storeStatusComment(tx, { ...comment, ...changed }, isStalled ? undefined : this.#clock());
    });
  }

  async #edit(isUrgent: boolean): Promise<StatusEditResult> {
    const { db } = this.#app.ledger;
    const { url, content } = await readReceipt(db, this.#comment.receipt);
    if (!url || !isReply(content) || !this.#source.showStatus) return 'frozen';
    const key = await outgoingKey(db, this.#comment.receipt);
    const recovered = await unrecordedWithKey(db, key);
    return this.#source.showStatus({
      ...{ url, isUrgent, isRecovered: recovered !== undefined },
      reply: { key, to: content.to, text: recovered?.text ?? content.text },
      permit: async (tally) => {
        const status = await this.#app.ledger.transact((tx) => this.#claimWrite(tx, tally));
        if (!status) throw new CalledOff('Not to be edited now.');
        return status;
      },
    });
  }

  /** The text is made last of all, and a crash leaves the edit counted and in doubt. */
  async #claimWrite(tx: Tx, written: string | undefined): Promise<NewStatus | undefined> {
    const { writeTimeout, redact } = this.#app;
    const now = this.#clock();
    const stored = await readStatusComment(tx.db, this.#comment.receipt);
    const known = await readStatusFacts(tx.db, await readTicket(tx.db, stored.ticket));
    const { ticket, usage } = known;
    const tally = readTally(written);
    const comment = tally ? caughtUpWith(stored, tally, usage.cost ?? 0) : stored;
    if (comment !== stored || (await isPaused(tx.db))) {
      await storeStatusComment(tx, comment, now);
      return undefined;
    }

    const { shown: before, forgotten, isSuperseded } = comment;
    const facts = withForgottenCost(known, comment);
    const shown = shownAfterEdit(before, facts, now);
    const isLastButOne = !ticket.outcome && shown.edits + 1 === this.#source.mostEdits;
    const text = isSuperseded ? statusMoved(ticket.id) : statusText(facts, now);
    // Once it has caught up, a ticket may go back as any other does, as when it is resumed.
    const after = { shown, isFinal: isSuperseded, forgotten: forgotten && { ...forgotten, milestone: 0 } };
    this.#claim = { before, after };
    const notBefore = now + writeTimeout + this.#source.settleTime;
    await storeStatusComment(tx, { ...comment, shown: inDoubt(before, now), notBefore }, notBefore);
    return {
      text: redact(isLastButOne ? `${text}\n\n${lastEdits}` : text),
      tally: writeTally({
        edits: shown.edits,
        milestone: statusMilestone(ticket),
        cost: facts.usage.cost ?? 0,
      }),
      buttons: ticket.outcome || isSuperseded ? [] : buttonsUnder('acknowledgement', ticket.id),
      signal: AbortSignal.timeout(writeTimeout),
    };
  }

  #after(result: StatusEditResult): StatusChange {
    const misses = (this.#comment.misses ?? 0) + 1;
    if (result === 'shown')
      return { ...this.#claim?.after, notBefore: 0, failures: 0, misses: 0, trouble: undefined };
    if (result === 'missing' && misses < missesBeforeDeleted)
      return { misses, notBefore: this.#clock() + this.#source.settleTime };
    return { isFinal: true, trouble: whyNotUpdated[result === 'missing' ? 'deleted' : result] };
  }

  #afterFailure(error: unknown): StatusChange | undefined {
    if (error instanceof CalledOff) return undefined;
    const now = this.#clock();
    if (error instanceof NoSpareWrite) return { notBefore: now + error.wait };
    const fault = faultOf(error);
    const unmade = fault.kind !== 'unclear' && this.#claim && { shown: this.#claim.before };
    if (fault.kind === 'rateLimited') return { ...unmade, notBefore: now + fault.wait + replyHeadStart };

    const { failures } = this.#comment;
    const backOff = Math.max(this.#source.settleTime, this.#app.replies.retryDelay) * 2 ** failures;
    return {
      ...unmade,
      failures: failures + 1,
      notBefore: now + Math.min(longestBackOff, backOff),
      // A lock may be for good, so only the ticket's next change brings another try.
      ...(fault.kind === 'gone' && failures + 1 >= failuresBeforePassing && { isStalled: true }),
      trouble: editRefused(oneLine(this.#app.redact(messageOf(error)), 300)),
    };
  }
}

const inDoubt = (shown: ShownStatus, at: number): ShownStatus => ({
  ...shown,
  ...{ edits: shown.edits + 1, at, news: undefined },
});
