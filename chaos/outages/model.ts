import type { Steward } from '../../test/support/steward.ts';
import type { Model } from '../model.ts';
import type { Outage } from './outage.ts';

/** The provider answers 503, for longer than a gateway tries again, to a worker and to the router. */
export function modelOutage(model: Model, service: Steward): Outage {
  let waiting = 0;
  return {
    title: 'Outages of the model',
    lasts: 5000,
    begin: () => (model.isDown = true),
    async effects() {
      const { problems } = await service.status();
      waiting = Math.max(waiting, problems.filter(({ kind }) => kind === 'modelDown').length);
      return {
        "the router's requests refused": model.refused.router,
        "workers' requests refused": model.refused.worker,
        'shown as a problem': waiting,
      };
    },
    end: () => (model.isDown = false),
  };
}
