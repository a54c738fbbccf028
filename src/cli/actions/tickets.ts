import { reevaluateTrigger } from '../../app/operations/judgements.ts';
import { answerRequest } from '../../app/operations/requests.ts';
import { approveTicket, replyToTicket, retryTicket, stopTicket } from '../../app/operations/tickets.ts';
import { getPlan } from '../../app/operations/work.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import type { RequestProgress } from '../../app/queries/requests.ts';
import type { ProposedPlan } from '../../domain/approval.ts';
import { namesBatch } from '../../domain/batch.ts';
import { sourceName } from '../../platforms/operator/index.ts';
import { type BatchFlags, refuseBudget } from '../batch-flags.ts';
import { type Call, callOnce, withSteward } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { indented } from '../layout.ts';
import { confirm, hasTerminal } from '../questions.ts';
import { print, printDone } from '../terminal.ts';
import { report } from './ask.ts';
import { retryBatch, stopBatch } from './batches.ts';

export async function stop(flags: Flags, ticket: string): Promise<void> {
  if (namesBatch(ticket)) return stopBatch(flags, ticket);
  const { ticket: id } = await callOnce(flags, stopTicket, { ticket });
  print(`Stopped ${id}. Its branch and pull request stay.`);
}

export async function retry(flags: BatchFlags, ticket: string, note: string[]): Promise<void> {
  if (namesBatch(ticket)) return retryBatch(flags, ticket, note.join(' '));
  refuseBudget(flags);
  const done = await callOnce(flags, retryTicket, { ticket, note: note.join(' ') });
  printDone(done, `Retrying ${done.ticket}.`);
}

export function approve(flags: Flags & { plan?: number }, ticket: string): Promise<void> {
  return withSteward(flags, async (call) => {
    const waiting = flags.plan === undefined ? (await call(getPlan, { ticket })).pending : null;
    if (waiting && !(await agreesTo(waiting))) return print('Nothing was approved.');
    const plan = flags.plan ?? waiting?.number;
    const done = await call(approveTicket, { ticket, plan });
    printDone(done, plan ? `Approved ${done.ticket}: plan ${plan}.` : `Approved ${done.ticket}.`);
  });
}

/** The plan may have been revised since the operator read it, so it is shown, and a terminal asks. */
function agreesTo({ number, text }: ProposedPlan): Promise<boolean> {
  print(`Plan ${number}:\n${indented(text)}\n`);
  return hasTerminal() ? confirm('Approve it?') : Promise.resolve(true);
}

export function reply(flags: Flags, ticket: string, words: string[]): Promise<void> {
  return withSteward(flags, async (call) => {
    const text = words.join(' ');
    const request = await answerIfAsked(call, ticket.trim(), text);
    if (request) return report({ ...flags, wait: true }, call, request);
    const done = await call(replyToTicket, { ticket, text });
    printDone(done, `Given to ${done.ticket}. Its answer will be in: steward show ${done.ticket}`);
  });
}

/** The thread of a request names its ticket too, once it has one. */
async function answerIfAsked(
  call: Call,
  request: string,
  text: string,
): Promise<RequestProgress | undefined> {
  if (!request.startsWith(`${sourceName}:`)) return undefined;
  return call(answerRequest, { request, text }).catch((error: unknown) => {
    if (error instanceof Refusal) return undefined;
    throw error;
  });
}

export async function reevaluate(flags: Flags, trigger: string): Promise<void> {
  const done = await callOnce(flags, reevaluateTrigger, { trigger });
  printDone(done, `It will be judged again. See: steward explain ${done.trigger}`);
}
