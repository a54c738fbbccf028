import type { TestForge } from '../../test/support/forges.ts';
import type { Outage } from './outage.ts';

/** The API and git answer 503 to all that Steward asks. To be made before the other faults, which it then outranks. */
export function forgeOutage({ faults }: TestForge): Outage {
  let isDown = false;
  const fault = faults.down({ when: () => isDown });
  return {
    title: 'Outages of the forge',
    lasts: 6000,
    begin: () => (isDown = true),
    effects: () => ({ 'requests that it refused': fault.hits }),
    end: () => (isDown = false),
  };
}
