import { resetPrompt, restorePrompts, savePrompt } from '../../../app/commands/index.ts';
import { type Revised, revisedInWords } from '../../../app/commands/prompts.ts';
import { wholeNumber } from '../parameters.ts';
import type { FormAction, FormActions, SentForm } from './form.ts';

const revise =
  (command: (form: SentForm, base: number) => Promise<Revised>): FormAction =>
  async (form) => {
    const revised = await command(form, wholeNumber('base', form.field('over') || form.field('base')));
    return { said: revisedInWords(revised), revision: revised.revision };
  };

export const promptActions: FormActions = {
  '/prompts/:part/save': revise(({ operator, field }, base) =>
    savePrompt(operator, field('part'), field('text'), base),
  ),
  '/prompts/:part/reset': revise(({ operator, field }, base) => resetPrompt(operator, field('part'), base)),
  '/prompts/restore': revise(({ operator, field }, base) =>
    restorePrompts(operator, wholeNumber('revision', field('revision')), base),
  ),
};
