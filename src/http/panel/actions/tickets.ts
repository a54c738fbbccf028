import * as commands from '../../../app/commands/index.ts';
import { Refusal, ticketSummary } from '../../../app/queries/index.ts';
import { wasApplied } from '../../../ledger/apply-event.ts';
import type { Db } from '../../../ledger/database.ts';
import { findTrigger } from '../../../ledger/triggers.ts';
import { isAsSeen } from '../seen.ts';
import { type FormAction, type FormActions, notingPause } from './form.ts';

const responses = {
  retry: { command: commands.retryTicket, verb: 'Retrying' },
  reply: { command: commands.reply, verb: 'Given to' },
  approve: {
    command: (operator: commands.Operator, id: string, _text: string, key?: string, plan?: number) =>
      commands.approveTicket(operator, id, key, plan),
    verb: 'Approved',
  },
};

/** A form that is sent again, since its answer was lost, has the same key and is not carried out twice. */
const respond =
  (kind: keyof typeof responses): FormAction =>
  async ({ operator, field, key: formKey }) => {
    const { db } = operator.ledger;
    const ticket = await ticketSummary(db, field('id'));
    const { key, done } = await formAttempt(db, ticket.id, kind, formKey);
    if (!done && field('seen') && !isAsSeen(ticket, field('seen'))) {
      const advice = 'Look at it as it is now, then try again.';
      throw new Refusal('conflict', `Nothing was done: ${ticket.id} has changed since you saw it. ${advice}`);
    }
    const { command, verb } = responses[kind];
    const id = await command(operator, ticket.id, field('text'), key, ticket.planToApprove);
    return notingPause(operator, `${verb} ${id}.`);
  };

export const ticketActions: FormActions = {
  '/tickets/:id/stop': async ({ operator, field }) =>
    `Stopped ${await commands.stopTicket(operator, field('id'))}.`,
  '/tickets/:id/retry': respond('retry'),
  '/tickets/:id/reply': respond('reply'),
  '/tickets/:id/approve': respond('approve'),
};

interface Attempt {
  /** The id of its message or event. */
  readonly key: string | undefined;
  /** It is in the ledger already. */
  readonly done: boolean;
}

async function formAttempt(db: Db, ticket: string, kind: string, formKey?: string): Promise<Attempt> {
  if (formKey === undefined) return { key: undefined, done: false };
  // A message that was turned away keeps its id. Its cause may have been mended since, so it gets another try.
  for (let attempt = 1; ; attempt++) {
    const key = `operator:panel:${ticket}:${kind}:${formKey}:${attempt}`;
    const message = await findTrigger(db, key);
    if (message?.disposition === 'filtered') continue;
    return { key, done: message !== undefined || (await wasApplied({ db }, ticket, key)) };
  }
}
