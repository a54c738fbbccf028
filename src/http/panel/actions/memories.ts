import { addNote, approveNote, forgetNote } from '../../../app/commands/memories.ts';
import { repositoryOfNote } from '../../../app/queries/memories.ts';
import type { FormActions } from './form.ts';

export const memoryActions: FormActions = {
  '/memories': async ({ operator, field }) => {
    const repository = await repositoryOfNote(operator.ledger.db, field('repository'));
    return `Noted as ${(await addNote(operator, repository, field('text'))).id}.`;
  },
  '/memories/:id/approve': async ({ operator, field }) =>
    `Approved ${(await approveNote(operator, field('id'))).id}.`,
  '/memories/:id/forget': async ({ operator, field }) =>
    `Forgot ${(await forgetNote(operator, field('id'))).id}.`,
};
