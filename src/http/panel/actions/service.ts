import { pause, reevaluate, resume } from '../../../app/commands/index.ts';
import { type FormActions, notingPause } from './form.ts';

export const serviceActions: FormActions = {
  '/pause': async ({ operator }) => ((await pause(operator)) ? 'Paused.' : 'Steward is paused already.'),
  '/resume': async ({ operator }) => ((await resume(operator)) ? 'Resumed.' : 'Steward was not paused.'),
  '/reevaluate': async ({ operator, field }) => {
    await reevaluate(operator, field('trigger'));
    return notingPause(operator, 'It will be judged again.');
  },
};
