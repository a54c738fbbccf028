import { randomUUID } from 'node:crypto';
import type { TicketEvent } from '../../domain/events.ts';
import { turnRefusal } from '../../domain/rules/refusals.ts';
import { apply } from '../../ledger/apply-event.ts';
import { currentTicket, readTicket } from '../../ledger/tickets.ts';
import type { ControlApi } from '../../runner/control-api.ts';
import type { RepositoryContext } from '../context.ts';
import { currentBase, onBranch } from '../publishing/current-branch.ts';
import { redacted } from '../redact.ts';
import { noteTicketAnswered } from '../scheduling/outages.ts';
import { admitRequest, recordTicketRequest, reportedCost } from '../scheduling/spending.ts';
import { beginTurn, steering } from './brief-worker.ts';
import { directoryNameOf } from './directory-name.ts';
import { appendToTranscript } from './transcripts.ts';
import { callWorkerTool } from './worker-tools.ts';

/** Control's side of all that a runner may ask. */
export function controlApi(app: RepositoryContext): ControlApi {
  const { ledger, mirror, redact } = app;
  async function record(ticket: string, id: string | undefined, event: TicketEvent): Promise<void> {
    await ledger.transact((tx) => apply(tx, ticket, id, redacted(event, redact)));
  }
  return {
    terms: () =>
      Promise.resolve({ repository: directoryNameOf(app), workspace: app.workspace, budgets: app.budgets }),
    async fetchCommits(id, have, clone) {
      const ticket = await readTicket(ledger.db, id);
      const { session, handedIn } = ticket;
      // The worker may have left its handed-in commit on purpose. A ticket that changed runners has no session.
      const isWorkersOwn = clone === 'standing' && session !== null;
      const start = isWorkersOwn ? undefined : (handedIn ?? undefined);
      const base = await currentBase(app, ticket);
      return onBranch(app, ticket, base, (spec) => mirror.commits(spec, have, start));
    },
    fetchHandedIn: (_ticket, commit) => mirror.bundle(commit),
    async handIn({ ticket: id, epoch }, commit, bundle) {
      const ticket = await readTicket(ledger.db, id);
      const refusal = turnRefusal(ticket, epoch);
      if (refusal === undefined) {
        return onBranch(app, ticket, ticket.line.base, (spec) => mirror.takeIn(id, spec, commit, bundle));
      }
      bundle?.destroy();
      throw new Error(refusal);
    },

    beginTurn: (turn) => beginTurn(app, turn),
    sessionOpened: ({ ticket, epoch }, session) =>
      record(ticket, undefined, { kind: 'sessionOpened', epoch, session }),
    steering: (turn) => steering(app, turn),
    callTool: (turn, call) => callWorkerTool(app, turn, redacted(call, redact)),
    appendLog: (ticket, entry) => appendToTranscript(app, ticket, entry),

    admitRequest: (ticket) => admitRequest(ledger, ticket),
    recordRequest: (ticket, request) => ledger.transact((tx) => recordTicketRequest(tx, ticket, request)),
    modelAnswered: ({ ticket: id, epoch }) =>
      ledger.transact(async (tx) => {
        const ticket = await currentTicket(tx, id);
        if (turnRefusal(ticket, epoch) === undefined) await noteTicketAnswered(tx, ticket);
      }),
    async spent(ticket, cost, id = randomUUID()) {
      await ledger.transact((tx) => recordTicketRequest(tx, ticket, reportedCost(id, cost)));
    },

    jobStarted: (ticket, job, command) => record(ticket, undefined, { kind: 'jobStarted', job, command }),
    jobEnded: (ticket, job, result) => record(ticket, undefined, { kind: 'jobEnded', job, result }),
  };
}
