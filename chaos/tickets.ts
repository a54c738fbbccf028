// What must hold of the tickets themselves: their workers, their endings and their ids.
import type { ScriptedTurn } from '../test/support/agent/index.ts';
import type { Steward } from '../test/support/steward.ts';
import type { Finding } from './findings.ts';
import type { Machine } from './machines.ts';
import type { Story } from './story.ts';
import { ticketOf } from './worker.ts';

/** Only a person's wake may take a machine's one extra slot: the ticket has had a turn, and they have written again. */
export function findingsOnSlots(
  machine: Machine,
  { alive, ended }: Record<'alive' | 'ended', readonly ScriptedTurn[]>,
  stories: readonly Story[],
  newest: ScriptedTurn,
) {
  const here = alive.filter((turn) => machine.runs(turn)).map(ticketOf);
  const hasWoken = () =>
    stories.some(
      ({ ticket = '', asked, wantsPlan, unblocked }) =>
        here.includes(ticket) &&
        ended.some((turn) => ticketOf(turn) === ticket) &&
        (wantsPlan || unblocked > 0 || asked.length > 1),
    );
  const extra = here.length - machine.slots;
  return [
    (extra > 1 || (extra === 1 && !hasWoken())) && `Too many workers on ${machine.name}: ${here.join(', ')}`,
    alive.filter((turn) => ticketOf(turn) === ticketOf(newest)).length > 1 &&
      `${ticketOf(newest)} had two workers at once.`,
  ].filter(Boolean);
}

/** Each story's ticket ends as merged, and each id serves one request. `others` are those of batches and schedules. */
export async function findingsOnTickets(
  steward: Steward,
  stories: readonly Story[],
  others: readonly string[],
) {
  const findings: Finding[] = [];
  const tickets = (await (await steward.db()).selectFrom('tickets').select('id').execute()).map(
    ({ id }) => id,
  );
  for (const story of stories) {
    const { ticket = '', isOver, isForgotten } = story;
    if (isForgotten && !tickets.includes(ticket)) continue;
    await steward
      .expectTicket(ticket, { outcome: 'merged' }, { timeout: isOver ? 60_000 : 0 })
      .catch((error: Error) => findings.push({ kind: 'broken', what: `${ticket}: ${error.message}`, story }));
  }
  const shown = [...stories.flatMap((story) => story.tickets), ...others];
  for (const id of new Set([...tickets, ...shown])) {
    const requests = shown.filter((ticket) => ticket === id).length;
    if (requests !== 1) findings.push({ kind: 'duplicated', what: `${id} serves ${requests} requests` });
  }
  return findings;
}
