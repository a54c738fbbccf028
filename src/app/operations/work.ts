// What a ticket's worker has planned, said and run.
import { z } from 'zod';
import { pendingPlan } from '../../domain/approval.ts';
import { currentAssignment } from '../../domain/plan.ts';
import { ticketNamed } from '../queries/find-by-name.ts';
import { readTranscript } from '../queries/transcript.ts';
import { ticketField, time } from './fields.ts';
import { readOperation } from './operation.ts';

export const getPlan = readOperation({
  name: 'getPlan',
  summary: 'The plan that a ticket waits with, whole',
  method: 'GET',
  path: '/tickets/{ticket}/plan',
  scope: 'repositories',
  input: z.strictObject({ ticket: ticketField }),
  output: z.object({
    ticket: z.string(),
    pending: z.object({ number: z.int(), text: z.string() }).nullable(),
  }),
  async run({ db }, { ticket: name }) {
    const ticket = await ticketNamed(db, name);
    const plan = pendingPlan(ticket);
    return { ticket: ticket.id, pending: plan ? { number: plan.number, text: plan.text } : null };
  },
});

export const readLog = readOperation({
  name: 'readLog',
  summary: 'A piece of what the worker said and ran',
  method: 'GET',
  path: '/tickets/{ticket}/log',
  scope: 'repositories',
  input: z.strictObject({
    ticket: ticketField,
    from: z
      .int()
      .default(0)
      .describe('The `next` of the piece before. Under 0, so many bytes before the end.'),
  }),
  output: z.object({
    ticket: z.string(),
    entries: z.array(z.object({ at: time, kind: z.string(), text: z.string() })).describe('Oldest first.'),
    next: z.int().describe('It stays the same while nothing has been added.'),
    ended: z.boolean().describe('The work is over, so nothing more is written.'),
  }),
  async run({ db, places }, { ticket: name, from }) {
    // The ticket is read before the log, so that the worker's last words are not missed.
    const ticket = await ticketNamed(db, name);
    const piece = await readTranscript(places.stateDir, ticket.id, from);
    return { ticket: ticket.id, ...piece, ended: currentAssignment(ticket).state === 'ended' };
  },
});
