import { appendFile } from 'node:fs/promises';
import path from 'node:path';
import type { TicketEvent } from '../domain/events.ts';
import { turnRefusal } from '../domain/rules/refusals.ts';
import { apply } from '../ledger/applying.ts';
import { addSpending } from '../ledger/spending.ts';
import { readTicket } from '../ledger/tickets.ts';
import type { ControlApi } from '../runner/control-api.ts';
import { beginTurn, steering } from './briefing.ts';
import type { Control } from './control.ts';
import { redacted } from './redacted.ts';
import { callWorkerTool } from './worker-tools.ts';

/** Control's side of all that a runner may ask. */
export function controlApi(control: Control): ControlApi {
  const { ledger, mirror, redact } = control;
  async function record(ticket: string, id: string | undefined, event: TicketEvent): Promise<void> {
    await ledger.transact((tx) => apply(tx, ticket, id, redacted(event, redact)));
  }
  return {
    async fetchCommits(ticket, have, clone) {
      const { line, session, handedIn } = await readTicket(ledger.db, ticket);
      // The worker may have left its handed-in commit on purpose. A ticket that changed runners has no session.
      const isWorkersOwn = clone === 'standing' && session !== null;
      return mirror.commits(line, have, isWorkersOwn ? undefined : (handedIn ?? undefined));
    },
    fetchHandedIn: (_ticket, commit) => mirror.bundle(commit),
    async handIn({ ticket: id, epoch }, commit, bundle) {
      const ticket = await readTicket(ledger.db, id);
      const refusal = turnRefusal(ticket, epoch);
      if (refusal === undefined) return mirror.takeIn(id, ticket.line, commit, bundle);
      bundle?.destroy();
      throw new Error(refusal);
    },

    beginTurn: (turn) => beginTurn(control, turn),
    sessionOpened: ({ ticket, epoch }, session) =>
      record(ticket, undefined, { kind: 'sessionOpened', epoch, session }),
    steering: (turn) => steering(control, turn),
    callTool: (turn, call) => callWorkerTool(control, turn, redacted(call, redact)),
    appendLog: (ticket, { kind, text }) =>
      appendFile(
        path.join(control.logsDir, `${ticket}.jsonl`),
        `${JSON.stringify({ at: Date.now(), kind, text: redact(text) })}\n`,
      ),
    spent: (ticket, cost) =>
      ledger.transact(async (tx) => {
        await apply(tx, ticket, undefined, { kind: 'spent', cost });
        await addSpending(tx, cost);
      }),

    jobStarted: (ticket, job, command) => record(ticket, undefined, { kind: 'jobStarted', job, command }),
    jobEnded: (ticket, job, result) => record(ticket, undefined, { kind: 'jobEnded', job, result }),
  };
}
