import { parseInput } from '../../../app/operations/operation.ts';
import { startTrial } from '../../../app/operations/trials.ts';
import { partNamed } from '../../../app/queries/index.ts';
import { requireTrials } from '../../../app/trials/trials.ts';
import { newestPrompts } from '../../../ledger/prompts.ts';
import { part } from '../../../prompts/parts.ts';
import type { FormActions, FormAnswer, SentForm } from './form.ts';

async function start({ operator, service }: SentForm, given: object, said: string): Promise<FormAnswer> {
  const { id } = await requireTrials(service).start(operator, parseInput(startTrial.input, given));
  return { said, next: `/eval/${id}` };
}

export const trialActions: FormActions = {
  '/eval'(form) {
    const given = (name: string): string | undefined => form.field(name).trim() || undefined;
    const number = (name: string): number | undefined => (given(name) ? Number(given(name)) : undefined);
    const [cases, model] = [given('cases'), given('model')];
    const compare = model !== undefined && cases !== 'past';
    return start(
      form,
      { cases, model, compare, limit: number('limit'), maxCost: number('maxCost') },
      'Started.',
    );
  },

  async '/prompts/:part/try'(form) {
    const name = partNamed(form.field('part'));
    const [cases, drafts] = [form.field('cases') || undefined, { [name]: form.field('text') }];
    const { parts } = await newestPrompts(form.operator.ledger.db);
    // A past request has its own decision to be compared with.
    const compare = cases !== 'past' && part(drafts, name) !== part(parts, name);
    return start(form, { cases, drafts, compare }, 'Started. Your draft is kept, and not saved.');
  },

  async '/eval/:id/stop'({ service, field }) {
    await requireTrials(service).stop(field('id'));
    return 'Stopped.';
  },
};
