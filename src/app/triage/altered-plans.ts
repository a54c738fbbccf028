// A forge lets a writer edit Steward's comments, so a plan or a proposed note is read again before an `approve` of it counts.
import { pendingPlan } from '../../domain/approval.ts';
import { sourceOf } from '../../domain/thread.ts';
import { outgoingKey } from '../../ledger/stamps.ts';
import { findTicket, subscriberIds } from '../../ledger/tickets.ts';
import type { TriggerRow } from '../../ledger/triggers.ts';
import { type AppContext, sourceFor } from '../context.ts';
import { faultOf } from '../failures.ts';
import { proposalsAnswered } from '../memory/requests.ts';
import { type ApprovalNotice, noticeAnswered } from './approve-in-thread.ts';
import { commandInMessage } from './screen-command.ts';

/** The posted plans and notes that this trigger may approve, where others can edit them. It asks no source. */
export async function plansToReread(
  app: AppContext,
  { thread, body }: TriggerRow,
): Promise<Omit<ApprovalNotice, 'at'>[]> {
  const { db } = app.ledger;
  const source = (app.repositories.ofThread(thread) ?? app).sources.get(sourceOf(thread));
  if (body.kind !== 'message' || !source?.isIntact) return [];
  const command = commandInMessage(body, source.handles);
  if (command?.name !== 'approve' || command.doubt) return proposalsAnswered(db, body, source.handles);
  const notices: ApprovalNotice[] = [];
  for (const id of await subscriberIds(db, thread)) {
    const ticket = await findTicket(db, id);
    const plan = ticket && !ticket.outcome && pendingPlan(ticket);
    const notice = plan && (await noticeAnswered(db, ticket, plan, body, command.plan));
    if (notice && notice.state === 'sent') notices.push(notice);
  }
  return notices;
}

/** The keys of those that are edited or gone. Throws when the source cannot say. */
export async function alteredPlans(app: AppContext, row: TriggerRow): Promise<Set<string>> {
  const altered = new Set<string>();
  for (const { key, url, content } of await plansToReread(app, row)) {
    const reply = { key: await outgoingKey(app.ledger.db, key), to: content.to, text: content.text };
    const isIntact = await sourceFor(app, content.to.thread)
      .isIntact?.(url ?? '', reply)
      .catch((error: unknown) => {
        if (faultOf(error).kind === 'gone') return false;
        throw error;
      });
    if (!isIntact) altered.add(key);
  }
  return altered;
}
