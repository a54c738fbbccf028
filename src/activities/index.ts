import type { Control } from './control.ts';
import { type DeliveringActivities, deliveringActivities } from './delivering.ts';
import { type MergingActivities, mergingActivities } from './merging.ts';
import { lookAtOrigin } from './own-posts.ts';
import { type PollingActivities, pollingActivities } from './polling.ts';
import { type RoutingActivities, routingActivities } from './routing.ts';
import { type SendingActivities, sendingActivities } from './sending.ts';
import { type TicketActivities, ticketActivities } from './tickets.ts';

/** Those of control's own task queue. Evals and runners have theirs. */
export type ControlActivities = PollingActivities &
  RoutingActivities &
  TicketActivities &
  DeliveringActivities &
  MergingActivities &
  SendingActivities;

export function controlActivities(control: Control): ControlActivities {
  const delivering = deliveringActivities(control);
  return {
    ...pollingActivities(control),
    ...routingActivities(control),
    ...ticketActivities(control),
    ...delivering,
    inspect: (move) => lookAtOrigin(control, move.ticket).then(() => delivering.inspect(move)),
    ...mergingActivities(control),
    ...sendingActivities(control),
  };
}
