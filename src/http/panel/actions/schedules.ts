import { scheduleNamed } from '../../../app/queries/schedules.ts';
import { runSchedule } from '../../../app/schedules/fire.ts';
import { type FormActions, notingPause } from './form.ts';

export const scheduleActions: FormActions = {
  '/schedules/:id/run': async ({ operator, field }) => {
    const { id } = await scheduleNamed(operator.ledger.db, field('id'), undefined);
    await runSchedule(operator, id);
    return notingPause(operator, `Started a run of ${id}.`);
  },
};
