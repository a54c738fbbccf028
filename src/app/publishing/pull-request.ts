// Opens a ticket's pull request, and keeps it true. Every write here is safe to repeat.
import { planInPull } from '../../domain/approval-words.ts';
import type { Delivery, Offer } from '../../domain/delivery.ts';
import { code } from '../../domain/markdown.ts';
import { messageOf } from '../../domain/message-of.ts';
import { isStewards } from '../../domain/pulls.ts';
import * as words from '../../domain/reply-templates.ts';
import type { PullRequest, ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Db } from '../../ledger/database.ts';
import { eventsOfKinds } from '../../ledger/events.ts';
import { readMandate } from '../../ledger/tickets.ts';
import { findThread, readTrigger, storeThread } from '../../ledger/triggers.ts';
import type { Permit } from '../../platforms/source.ts';
import type { RepositoryContext } from '../context.ts';
import { settingsMeanwhile } from '../effective-settings.ts';
import { faultOf } from '../failures.ts';

export async function openPullRequest(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
  permit: Permit,
): Promise<PullRequest> {
  const draft = {
    ...ticket.line,
    title: delivery.title ?? ticket.title,
    body: await pullDescriptionText(repo, ticket, delivery),
    closes: delivery.resolves ? ticket.origin.thread : undefined,
    isDraft: (await settingsMeanwhile(repo)).conventions.draft,
  };
  const thread = await repo.forge.openPull(draft, permit);
  if (!thread.pull) throw new Error(`${thread.url} is not a pull request.`);
  await repo.ledger.transact(async (tx) => {
    if (!(await findThread(tx.db, thread.id))) await storeThread(tx, thread);
  });
  return thread.pull;
}

/**
 * A pull request that the ticket does not track yet is new, also when an attempt that crashed has opened it. It gets
 * its reviewers and labels, and any other of Steward's gets the report's text. Gives what people must be told.
 */
export async function keepPullTrue(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
  { thread, state }: PullRequest,
  permit: Permit,
): Promise<string[]> {
  const tracked = ticket.pulls.find((pull) => pull.thread === thread);
  if (state !== 'open' || (tracked && !isStewards(tracked))) return [];
  const remarks = await (tracked
    ? applyText(repo, ticket, delivery, thread, permit)
    : applyConventions(repo, thread, permit));
  return remarks.map(repo.redact);
}

async function applyConventions(
  repo: RepositoryContext,
  thread: ThreadId,
  permit: Permit,
): Promise<string[]> {
  const { forge } = repo;
  const { labels, reviewers } = (await settingsMeanwhile(repo)).conventions;
  const remarks: string[] = [];
  if (labels.length > 0) {
    const what = `add the labels ${labels.map(code).join(', ')}`;
    await forge.addLabels?.(thread, labels, permit).catch(remarkOn(what, remarks));
  }
  // One at a time, since a forge refuses a whole list for one name.
  for (const reviewer of reviewers)
    await forge
      .requestReview?.(thread, reviewer, permit)
      .catch(remarkOn(`ask ${code(reviewer)} for a review`, remarks));
  return remarks;
}

async function applyText(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
  thread: ThreadId,
  permit: Permit,
): Promise<string[]> {
  const { title, resolves } = delivery;
  const shownPlan = ticket.pulls.find((pull) => pull.thread === thread)?.delivered?.plan;
  const hasNewPlan = ticket.approvedPlan !== undefined && ticket.approvedPlan.number !== shownPlan;
  const text =
    delivery.body ??
    (hasNewPlan ? ((await lastDescription(repo.ledger.db, ticket.id)) ?? delivery.summary) : undefined);
  if (title === undefined && text === undefined) return [];
  const body = text && (await pullDescriptionText(repo, ticket, { ...delivery, body: text }));
  const closes = resolves === undefined ? undefined : resolves ? ticket.origin.thread : null;
  const remarks: string[] = [];
  const kept = await repo.forge
    .editPull?.(thread, { title, body, closes }, permit)
    .catch(remarkOn('edit the pull request', remarks));
  // Nobody asked for new text in a round of CI, so nobody needs to hear that it was not applied.
  return [...remarks, ...(ticket.asker && kept ? kept.map(words.textKept) : [])];
}

async function pullDescriptionText(
  { ledger }: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
): Promise<string> {
  const request = await readTrigger(ledger.db, (await readMandate(ledger.db, ticket.id)).trigger);
  return words.pullBody(
    ticket,
    delivery,
    request.url,
    ticket.approvedPlan && planInPull(ticket.approvedPlan),
  );
}

/** The worker's part of the description that its newest pull request has. */
async function lastDescription(db: Db, ticket: string): Promise<string | undefined> {
  let offer: Offer | undefined;
  let shown: { thread?: ThreadId; text?: string } = {};
  for (const { body: event } of await eventsOfKinds(db, ticket, ['reported', 'published'])) {
    if (event.kind === 'reported' && event.report.state === 'ready') offer = event.report;
    if (event.kind !== 'published') continue;
    const { landing } = event;
    if (landing.kind === 'pushed' && landing.pull.thread !== shown.thread)
      shown = { thread: landing.pull.thread, text: offer?.summary };
    if (landing.kind === 'pushed' || landing.kind === 'described') shown.text = offer?.body ?? shown.text;
  }
  return shown.text;
}

/** For `catch`. What the forge refuses for good does not fail a delivery. */
function remarkOn(what: string, remarks: string[]): (error: unknown) => undefined {
  return (error) => {
    if (faultOf(error).kind !== 'gone') throw error;
    remarks.push(words.pullRefused(what, messageOf(error)));
    return undefined;
  };
}
