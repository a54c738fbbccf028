import { z } from 'zod';
import { isPaused } from '../../ledger/facts.ts';
import { reply } from '../commands/ask.ts';
import * as commands from '../commands/tickets.ts';
import { ticketNamed } from '../queries/find-by-name.ts';
import { pausedField, textField, ticketField } from './fields.ts';
import { type WriteContext, writeOperation } from './operation.ts';

const outcome = z.object({ ticket: z.string(), paused: pausedField });

async function onTicket(
  { db }: WriteContext,
  name: string,
  command: (id: string) => Promise<string>,
): Promise<z.output<typeof outcome>> {
  const { id } = await ticketNamed(db, name);
  return { ticket: await command(id), paused: await isPaused(db) };
}

export const stopTicket = writeOperation({
  name: 'stopTicket',
  summary: 'End a ticket for good. Its branch and pull request stay',
  method: 'POST',
  path: '/tickets/{ticket}/stop',
  scope: 'repositories',
  input: z.strictObject({ ticket: ticketField }),
  output: z.object({ ticket: z.string() }),
  async run({ db, operator }, { ticket }) {
    const { id } = await ticketNamed(db, ticket);
    return { ticket: await commands.stopTicket(operator, id) };
  },
});

export const retryTicket = writeOperation({
  name: 'retryTicket',
  summary: 'Run a blocked, failed or idle ticket again',
  method: 'POST',
  path: '/tickets/{ticket}/retry',
  scope: 'repositories',
  input: z.strictObject({ ticket: ticketField, note: textField.optional() }),
  output: outcome,
  run: (context, { ticket, note }) =>
    onTicket(context, ticket, (id) => commands.retryTicket(context.operator, id, note)),
});

export const approveTicket = writeOperation({
  name: 'approveTicket',
  summary: "Approve what a ticket waits with: its plan, or its commit's size",
  method: 'POST',
  path: '/tickets/{ticket}/approve',
  scope: 'repositories',
  input: z.strictObject({
    ticket: ticketField,
    plan: z
      .int()
      .min(1)
      .optional()
      .describe('The plan that you have read. A newer one is then not approved.'),
  }),
  output: outcome,
  run: (context, { ticket, plan }) =>
    onTicket(context, ticket, (id) => commands.approveTicket(context.operator, id, undefined, plan)),
});

export const replyToTicket = writeOperation({
  name: 'replyToTicket',
  summary: "Answer a ticket's question, or follow it up",
  method: 'POST',
  path: '/tickets/{ticket}/reply',
  scope: 'repositories',
  input: z.strictObject({ ticket: ticketField, text: textField }),
  output: outcome,
  run: (context, { ticket, text }) => onTicket(context, ticket, (id) => reply(context.operator, id, text)),
});
