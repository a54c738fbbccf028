import { retryBatch, stopBatch } from '../../../app/commands/batches.ts';
import { describeRetry } from '../../../domain/batch-words.ts';
import { type FormActions, notingPause } from './form.ts';

export const batchActions: FormActions = {
  '/batches/:id/stop': async ({ operator, field }) => `Stopped ${await stopBatch(operator, field('id'))}.`,
  '/batches/:id/retry': async ({ operator, field }) => {
    const budget = field('budget').trim() === '' ? undefined : Number(field('budget'));
    const { id, retried } = await retryBatch(operator, field('id'), { note: field('text'), budget });
    return notingPause(operator, describeRetry(id, retried, budget));
  },
};
