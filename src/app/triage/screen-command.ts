// Decides whether a message is taken as a command. One that is never reaches a model, and so starts no ticket.
import type { Standing } from '../../domain/person.ts';
import { wakes } from '../../domain/rules/triggers.ts';
import { stageOf } from '../../domain/stage.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { isToken } from '../../domain/token-sender.ts';
import type { Message } from '../../domain/trigger.ts';
import { type Command, parseCommand, parseUnaddressedApproval } from '../../intake/commands.ts';
import { budgetsFor } from '../../ledger/budgets.ts';
import { givesWay } from '../../ledger/second-steward.ts';
import { readSubscribers } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { TriggerRow } from '../../ledger/triggers.ts';
import { allowedCapabilities } from '../../policy/capabilities.ts';
import { gate } from '../../policy/gate.ts';
import type { Policy } from '../../policy/policy.ts';
import { runMemoryRequest } from '../memory/in-thread.ts';
import { type MemoryRequest, memoryRequestsIn } from '../memory/requests.ts';
import { doubted, help, isOpenToAll, notAllowed } from './command-words.ts';
import type { DispatchRound } from './dispatch-trigger.ts';
import { type Dispatched, offerTo, toTriggerEvent } from './offer-trigger.ts';
import { answerCommand, runCommand } from './run-command.ts';
import { carriedBy } from './subscribers.ts';

export function commandInMessage(message: Message, handles: readonly string[]): Command | undefined {
  // Whoever approves a note approves no plan.
  if (memoryRequestsIn(message, handles).some(({ command }) => command.name === 'approve')) return undefined;
  if (message.firing || isToken(message.sender)) return undefined;
  if (message.addressee === 'steward') return parseCommand(message.text, handles);
  // A review that says "approved" is about its pull request.
  return message.review ? undefined : parseUnaddressedApproval(message.text, handles);
}

/** Gives nothing if it is an ordinary message after all. */
export async function screenCommand(
  tx: Tx,
  row: TriggerRow,
  message: Message,
  command: Command,
  standing: Standing,
  { policy, handles: [handle], forge, alteredPlans }: DispatchRound,
): Promise<Dispatched | undefined> {
  const carried = carriedBy(row.thread, await readSubscribers(tx, row.thread));
  const open = carried.filter(({ outcome }) => !outcome);
  if (isForWorker(command, open) || isAboutPull(message, command, open)) return undefined;

  const isAllowed = standing === 'allowed';
  const { name, doubt } = command;
  const { mayAsk, isHeard, passedOver } = await screenSender(tx, row, message, name, {
    standing,
    policy,
    open,
  });
  if (passedOver) return passedOver;
  // A requester who is not on the list can still call the work off, or have it go on, as by any other words.
  if (!isAllowed && isHeard && (name === 'stop' || name === 'retry')) return undefined;

  const answered = (text: string): Promise<Dispatched> => answerAtOnce(tx, row, message, name, text, carried);
  if (!isAllowed && !isOpenToAll(name)) return answered(notAllowed(command));
  if (doubt) return answered(doubted(command, handle));
  if (name === 'help')
    return answered(
      help({
        handle,
        isAllowed,
        mayAsk,
        policy,
        capabilities: allowedCapabilities(
          policy,
          forge,
          row.repository ? await budgetsFor(tx, row.repository) : undefined,
        ),
      }),
    );
  return {
    disposition: 'command',
    reason: await runCommand(tx, row, message, { ...command, name }, alteredPlans),
  };
}

/** Gives nothing if there are none, or if the message also says something else. */
export async function screenMemoryRequests(
  tx: Tx,
  row: TriggerRow,
  requests: readonly MemoryRequest[],
  standing: Standing,
  round: DispatchRound,
): Promise<Dispatched | undefined> {
  const [first] = requests;
  if (!first) return undefined;
  const { message, command, isWholeMessage } = first;
  if (standing === 'allowed') {
    const reasons: string[] = [];
    for (const request of requests) reasons.push(await runMemoryRequest(tx, request, round));
    return isWholeMessage ? { disposition: 'command', reason: reasons.join(' ') } : undefined;
  }
  if (!isWholeMessage) return undefined;
  const carried = carriedBy(row.thread, await readSubscribers(tx, row.thread));
  const sender = { standing, policy: round.policy, open: carried.filter(({ outcome }) => !outcome) };
  const { passedOver } = await screenSender(tx, row, message, command.name, sender);
  return passedOver ?? answerAtOnce(tx, row, message, command.name, notAllowed(command), carried);
}

/** The command of someone who may neither ask nor wake a ticket gets no answer, and is context at most. */
async function screenSender(
  tx: Tx,
  row: TriggerRow,
  { scope }: Message,
  name: string,
  { standing, policy, open }: { standing: Standing; policy: Policy; open: readonly Ticket[] },
): Promise<{ mayAsk: boolean; isHeard: boolean; passedOver?: Dispatched }> {
  const heard = await toTriggerEvent(tx, row, standing, 'subscription');
  const isHeard = open.some((ticket) => wakes(ticket, heard));
  const mayAsk = gate({ kind: 'message', scope, addressed: true }, standing, policy).strength === 'explicit';
  if (standing === 'allowed' || mayAsk || isHeard) return { mayAsk, isHeard };
  for (const { id } of open) await offerTo(tx, id, { ...heard, route: 'context' });
  const reason = `The command ${name}, from someone who is not allowed.`;
  const passedOver: Dispatched =
    open.length > 0
      ? { disposition: 'given', reason: `${reason} It is context only.` }
      : { disposition: 'filtered', reason };
  return { mayAsk, isHeard, passedOver };
}

async function answerAtOnce(
  tx: Tx,
  row: TriggerRow,
  message: Message,
  name: string,
  text: string,
  carried: readonly Ticket[],
): Promise<Dispatched> {
  const isOthers = carried.length === 0 && (await givesWay(tx.db, row.repository));
  if (!isOthers) await answerCommand(tx, message, text);
  const said = isOthers ? 'It is left to the other Steward to answer.' : (text.split('\n')[0] ?? '');
  return { disposition: 'command', reason: `The command ${name}. ${said}` };
}

function isForWorker({ doubt }: Command, open: readonly Ticket[]): boolean {
  const awaitsApproval = open.some((ticket) => stageOf(ticket) === 'approval');
  if (doubt === 'unaddressed') return !awaitsApproval;
  if (doubt === 'negated') return open.length > 0 && !awaitsApproval;
  // One word may be just what the worker asked for.
  return doubt === 'misspelt' && open.some(({ question }) => question !== null);
}

/** A review's "approved" is of its pull request, unless a ticket waits for that word and the review asks for nothing. */
function isAboutPull({ review }: Message, { name }: Command, open: readonly Ticket[]): boolean {
  if (!review || name !== 'approve' || open.length === 0) return false;
  const asksForMore = review.comments.length > 0 || review.verdict === 'changesRequested';
  return asksForMore || !open.some(({ approval }) => approval);
}
