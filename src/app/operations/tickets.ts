import { z } from 'zod';
import * as commands from '../commands/tickets.ts';
import { ticketNamed } from '../queries/find-by-name.ts';
import { ticketField } from './fields.ts';
import { writeOperation } from './operation.ts';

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
