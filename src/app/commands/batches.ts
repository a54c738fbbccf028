import { defaultBatchBudget, hasFailedTrial, mostInBatch } from '../../domain/batch.ts';
import { oneLine } from '../../domain/markdown.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { tokenSender } from '../../domain/token-sender.ts';
import { inDollars } from '../../domain/usage.ts';
import { withdrawMember } from '../../ledger/advance-batches.ts';
import { recordAct } from '../../ledger/audit.ts';
import { readMembers, moveMember } from '../../ledger/batch-members.ts';
import { batchWithKey, changeBatch, createBatch, requestOfBatch } from '../../ledger/batches.ts';
import type { Db } from '../../ledger/database.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import { batchAccount, readAccountUsage } from '../../ledger/usage.ts';
import { batchNamed, repositoriesForBatch, workableAmong } from '../queries/batches.ts';
import { Refusal } from '../queries/refusal.ts';
import { type RepositoryFilter, repositoryLabels } from '../queries/repositories.ts';
import { type Operator, recordedRequest, recordedText } from './operator.ts';
import { stopTicket } from './stop-ticket.ts';

export interface BatchOrder {
  readonly pattern: string;
  readonly text: string;
  /** Those that a person was shown. No other begins, whatever the pattern has come to match since. */
  readonly repositories?: readonly string[] | undefined;
  /** US dollars. */
  readonly budget?: number | undefined;
  /** A second call with the same key starts nothing. */
  readonly key?: string | undefined;
}

export interface BatchRetry {
  /** It reaches the workers. */
  readonly note?: string | undefined;
  /** The new budget for the whole batch, in US dollars. */
  readonly budget?: number | undefined;
}

/** Gives the batch's id. */
export async function startBatch(
  operator: Operator,
  order: BatchOrder,
  within?: RepositoryFilter,
): Promise<string> {
  const { budget, key } = order;
  const request = recordedRequest(operator, order.text);
  const pattern = order.pattern.trim();
  checkBudget(budget, 0);
  return operator.ledger.transact(async (tx) => {
    const earlier = key === undefined ? undefined : await batchWithKey(tx.db, key);
    if (earlier?.pattern === pattern && (await requestOfBatch(tx.db, earlier.id)) === request)
      return earlier.id;
    if (earlier)
      throw new Refusal(
        'conflict',
        `That key started ${earlier.id}, which asks for something else. Use a new key.`,
      );

    const repositories = await chosenRepositories(tx.db, order, within);
    const limit = { budget: budget ?? defaultBatchBudget, isBudgetWritten: budget !== undefined };
    const id = await createBatch(
      tx,
      { title: oneLine(request, 80), pattern, sender: tokenSender(operator.actor), ...limit },
      { request, key, repositories },
    );
    const detail = `In ${repositories.length} of ${pattern}, for at most ${inDollars(limit.budget)}: ${request}`;
    await recordAct(tx, operator.actor, { action: 'batch.start', subject: id, detail });
    return id;
  });
}

async function chosenRepositories(
  db: Db,
  { pattern, repositories: shown }: BatchOrder,
  within: RepositoryFilter,
): Promise<RepositoryKey[]> {
  const matching = await repositoriesForBatch(db, pattern, within);
  if (!shown) return workableAmong(matching, pattern).map(({ key }) => key);
  if (shown.length === 0 || shown.length > mostInBatch)
    throw new Refusal(
      'invalid',
      `A batch takes 1 to ${mostInBatch} repositories, and this list has ${shown.length}.`,
    );
  const label = await repositoryLabels(db);
  const keys = new Map(matching.map(({ key }) => [label(key), key]));
  return [...new Set(shown)].map((name) => {
    const key = keys.get(name);
    if (key) return key;
    const cause = `${JSON.stringify(oneLine(name, 200))} is not among the repositories that match now`;
    throw new Refusal('conflict', `${cause}, so nothing was started. Ask again, to see the new list.`);
  });
}

/** Stops each ticket that is open, and all that has not begun. Gives the batch's id. */
export function stopBatch(
  { ledger, actor }: Operator,
  name: string,
  within?: RepositoryFilter,
): Promise<string> {
  return ledger.transact(async (tx) => {
    const { body: batch } = await batchNamed(tx.db, name, within);
    let stopped = 0;
    for (const member of await readMembers(tx.db, batch.id)) {
      const { ticket, state } = member;
      if (ticket ? (await currentTicket(tx, ticket)).outcome : state === 'skipped' || state === 'stopped')
        continue;
      if (ticket) {
        await stopTicket(tx, ticket, undefined, { by: 'the operator' });
        await recordAct(tx, actor, { action: 'stop', ticket, subject: batch.id });
      } else await withdrawMember(tx, member, 'stopped', `${batch.id} was stopped.`);
      stopped += 1;
    }
    if (stopped === 0) throw new Refusal('conflict', `${batch.id} has ended, so there is nothing to stop.`);
    await changeBatch(tx, { ...batch, state: 'stopped' });
    await recordAct(tx, actor, {
      action: 'batch.stop',
      subject: batch.id,
      detail: `In ${stopped} of its repositories.`,
    });
    return batch.id;
  });
}

/** Has the failed members wait for their turn again, and lifts a pause. */
export async function retryBatch(
  operator: Operator,
  name: string,
  { note = '', budget }: BatchRetry = {},
  within?: RepositoryFilter,
): Promise<{ id: string; retried: number }> {
  const retryNote = note.trim() === '' ? '' : recordedText(operator, 'note', note);
  return operator.ledger.transact(async (tx) => {
    const { body: batch } = await batchNamed(tx.db, name, within);
    const { id, state, pause } = batch;
    if (state === 'stopped')
      throw new Refusal('conflict', `${id} was stopped. Use \`steward ask\` for new work.`);
    const failed = await readMembers(tx.db, id, 'failed');
    if (failed.length === 0 && state !== 'paused' && budget === undefined)
      throw new Refusal(
        'conflict',
        `${id} is not paused, and has failed in no repository. See: steward show ${id}`,
      );
    const spent = (await readAccountUsage(tx.db, batchAccount(id))).cost ?? 0;
    checkBudget(budget, spent);
    if (budget === undefined && spent >= batch.budget) {
      const fix = `Give a higher one: steward retry ${id} --budget DOLLARS`;
      throw new Refusal('conflict', `${id} has reached its budget of ${inDollars(batch.budget)}. ${fix}`);
    }

    for (const member of failed) {
      const { ticket, detail } = member;
      await moveMember(tx, member, { state: 'waiting', detail });
      if (ticket)
        await recordAct(tx, operator.actor, { action: 'retry', ticket, subject: id, detail: retryNote });
    }
    await changeBatch(tx, {
      ...{ ...batch, pause: null, failures: 0, retryNote, budget: budget ?? batch.budget },
      isBudgetWritten: budget !== undefined || (batch.isBudgetWritten && pause !== 'unpriced'),
      // A person has seen it fail, and wants it to go on. A trial that is not decided yet still holds the rest back.
      trial: hasFailedTrial(batch) ? null : batch.trial,
    });
    const raised = budget === undefined ? '' : ` The budget is now ${inDollars(budget)}.`;
    const detail = `In ${failed.length} of its repositories.${raised} ${retryNote}`.trim();
    await recordAct(tx, operator.actor, { action: 'batch.retry', subject: id, detail });
    return { id, retried: failed.length };
  });
}

function checkBudget(budget: number | undefined, spent: number): void {
  if (budget === undefined || (Number.isFinite(budget) && budget > spent)) return;
  const least = spent > 0 ? `the ${inDollars(spent)} that the batch has cost so far` : '0';
  throw new Refusal('invalid', `The budget must be a number of US dollars above ${least}.`);
}
