import { answerQuestion } from '../../app/commands/ask.ts';
import * as operator from '../../app/commands/index.ts';
import { stopTicket } from '../../app/operations/tickets.ts';
import { ticketNamed } from '../../app/queries/find-by-name.ts';
import { pendingPlan, type ProposedPlan } from '../../domain/approval.ts';
import { isPaused } from '../../ledger/facts.ts';
import { callOnce } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { indented } from '../layout.ts';
import { whileRunning } from '../open-operator.ts';
import { withQuestions } from '../questions.ts';
import { print } from '../terminal.ts';
import { report } from './ask.ts';

export async function stop(flags: Flags, ticket: string): Promise<void> {
  const { ticket: id } = await callOnce(flags, stopTicket, { ticket });
  print(`Stopped ${id}. Its branch and pull request stay.`);
}

export function retry(flags: Flags, ticket: string, note: string[]): Promise<void> {
  return runTicketCommand(
    flags,
    async (as) => `Retrying ${await operator.retryTicket(as, ticket, note.join(' '))}.`,
  );
}

export function approve(flags: Flags & { plan?: number }, ticket: string): Promise<void> {
  return runTicketCommand(flags, async (as) => {
    const waiting = pendingPlan(await ticketNamed(as.ledger.db, ticket));
    if (waiting && flags.plan === undefined && !(await agreesTo(waiting))) return 'Nothing was approved.';
    const plan = flags.plan ?? waiting?.number;
    const id = await operator.approveTicket(as, ticket, undefined, plan);
    return plan ? `Approved ${id}: plan ${plan}.` : `Approved ${id}.`;
  });
}

/** The plan may have been revised since the operator read it, so it is shown, and a terminal asks. */
function agreesTo({ number, text }: ProposedPlan): Promise<boolean> {
  print(`Plan ${number}:\n${indented(text)}\n`);
  const { stdin: input, stdout: output } = process;
  if (!input.isTTY || !output.isTTY) return Promise.resolve(true);
  const read = (answer: string): boolean => /^y(?:es)?$/i.test(answer);
  return withQuestions({ input, output }, (ask) =>
    ask({
      flag: '--plan',
      given: undefined,
      prompt: 'Approve it?',
      expected: 'yes or no',
      suggested: 'no',
      read,
    }),
  );
}

export function reply(flags: Flags, ticket: string, text: string[]): Promise<void> {
  return whileRunning(flags, async (as, { stateDir }) => {
    const request = await answerQuestion(as, ticket.trim(), text.join(' '));
    if (request) return report({ ...flags, wait: true }, as.ledger.db, stateDir, request);
    const id = await operator.reply(as, ticket, text.join(' '));
    await printDone(as, `Given to ${id}. Its answer will be in: steward show ${id}`);
  });
}

export function reevaluate(flags: Flags, url: string): Promise<void> {
  return runTicketCommand(
    flags,
    async (as) => `It will be judged again. See: steward explain ${await operator.reevaluate(as, url)}`,
  );
}

function runTicketCommand(flags: Flags, command: (as: operator.Operator) => Promise<string>): Promise<void> {
  return whileRunning(flags, async (as) => printDone(as, await command(as)));
}

async function printDone({ ledger }: operator.Operator, text: string): Promise<void> {
  print(text);
  if (await isPaused(ledger.db)) print('Steward is paused, so that waits for `steward resume`.');
}
