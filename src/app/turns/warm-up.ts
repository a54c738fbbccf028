// The service's own runner keeps one warm agent for the next ticket to open. That agent is told nothing of any
// request, so it serves whichever comes first with the same terms.
import { messageOf } from '../../domain/message-of.ts';
import { grants, ownRunner } from '../../domain/slots.ts';
import { readCapacities } from '../../ledger/runners.ts';
import { nextTicketNumber } from '../../ledger/tickets.ts';
import type { AppContext, RepositoryContext } from '../context.ts';
import { readTerms } from './terms.ts';

/** As an Eval begins, so that the agent starts while the router thinks. */
export async function warmUpFor(repo: RepositoryContext): Promise<void> {
  if (repo.warmUp) await warmUpNextTicket(repo).catch(warnIn(repo));
}

/** As a ticket comes to rest, since its repository is the likeliest to be asked next. */
export async function warmUpAfter(app: AppContext, ticket: string): Promise<void> {
  if (app.warmUp) await app.repositories.ofTicket(ticket).then(warmUpNextTicket).catch(warnIn(app));
}

/** Not for a ticket that would wait for a slot, or go to another runner. */
async function warmUpNextTicket(repo: RepositoryContext): Promise<void> {
  const { ledger, key: repository } = repo;
  const now = Date.now();
  const terms = await readTerms(repo, false);
  const ticket = `T-${await nextTicketNumber(ledger.db)}`;
  const runners = await readCapacities({ ...ledger.options, db: ledger.db, now });
  const [grant] = grants(runners, [{ ticket, repository, since: now, byPerson: false, runner: null }]);
  if (grant?.runner === ownRunner) await repo.warmUp?.(ticket, terms);
}

function warnIn({ log, redact }: AppContext): (error: unknown) => void {
  return (error) => log.warn(redact(`Could not start a warm agent: ${messageOf(error)}`));
}
