import type { Operation } from './operation.ts';
import * as repositories from './repositories.ts';
import * as show from './show.ts';
import * as status from './status.ts';
import * as tickets from './tickets.ts';

/**
 * All that an operator can read or do. The API's routes and its OpenAPI document are made from this.
 * A command imports its operation's own file, so that it loads no other.
 */
export const operations: readonly Operation[] = [
  status.listTickets,
  show.showTicket,
  tickets.stopTicket,
  repositories.listRepositories,
];
