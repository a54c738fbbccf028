import * as operator from '../../app/commands/index.ts';
import { isPaused } from '../../ledger/facts.ts';
import type { Flags } from '../commands/options.ts';
import { whileRunning } from '../open-operator.ts';
import { print } from '../terminal.ts';

export async function stop(flags: Flags, ticket: string): Promise<void> {
  const id = await whileRunning(flags, (as) => operator.stopTicket(as, ticket));
  print(`Stopped ${id}. Its branch and pull request stay.`);
}

export function retry(flags: Flags, ticket: string, note: string[]): Promise<void> {
  return runTicketCommand(
    flags,
    async (as) => `Retrying ${await operator.retryTicket(as, ticket, note.join(' '))}.`,
  );
}

export function reply(flags: Flags, ticket: string, text: string[]): Promise<void> {
  return runTicketCommand(flags, async (as) => {
    const id = await operator.reply(as, ticket, text.join(' '));
    return `Given to ${id}. Its answer will be in: steward show ${id}`;
  });
}

export function reevaluate(flags: Flags, url: string): Promise<void> {
  return runTicketCommand(
    flags,
    async (as) => `It will be judged again. See: steward explain ${await operator.reevaluate(as, url)}`,
  );
}

function runTicketCommand(flags: Flags, command: (as: operator.Operator) => Promise<string>): Promise<void> {
  return whileRunning(flags, async (as) => {
    print(await command(as));
    if (await isPaused(as.ledger.db)) print('Steward is paused, so that waits for `steward resume`.');
  });
}
