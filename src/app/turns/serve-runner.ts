import { randomUUID } from 'node:crypto';
import type { TicketEvent } from '../../domain/events.ts';
import { turnRefusal } from '../../domain/rules/refusals.ts';
import { withChecklist } from '../../domain/status/progress.ts';
import { apply } from '../../ledger/apply-event.ts';
import { changeProgress } from '../../ledger/progress.ts';
import { currentTicket, readTicket } from '../../ledger/tickets.ts';
import type { ControlApi } from '../../runner/control-api.ts';
import { isPublic } from '../../runner/sandbox/host-list.ts';
import type { AppContext } from '../context.ts';
import { settingsMeanwhile } from '../effective-settings.ts';
import { showPictures } from '../pictures.ts';
import { branchesForClone, currentBase, onBranch } from '../publishing/current-branch.ts';
import { redacted } from '../redact.ts';
import { noteTicketAnswered } from '../scheduling/outages.ts';
import { admitRequest, recordTicketRequest, reportedCost } from '../scheduling/spending.ts';
import { beginTurn, steering } from './brief-worker.ts';
import { FailingFetches } from './failing-fetches.ts';
import { followRepositoryFile } from './repository-file.ts';
import { readTerms } from './terms.ts';
import { appendToTranscript } from './transcripts.ts';
import { callWorkerTool } from './worker-tools.ts';

/** Control's side of all that a runner may ask. Whatever it names, it gets nothing but the ticket's own repository. */
export function controlApi(app: AppContext): ControlApi {
  const { ledger, repositories, redact } = app;
  const failingFetches = new FailingFetches(app);
  async function record(ticket: string, id: string | undefined, event: TicketEvent): Promise<void> {
    await ledger.transact((tx) => apply(tx, ticket, id, redacted(event, redact)));
  }
  return {
    async terms(id) {
      const ticket = await readTicket(ledger.db, id);
      return readTerms(repositories.of(ticket.repository), ticket.line.fork !== undefined);
    },
    async fetchCommits(id, have, clone) {
      const ticket = await readTicket(ledger.db, id);
      const { session, handedIn } = ticket;
      // The worker may have left its handed-in commit on purpose. A ticket that changed runners has no session.
      const isWorkersOwn = clone === 'standing' && session !== null;
      const start = isWorkersOwn ? undefined : (handedIn ?? undefined);
      const repo = repositories.of(ticket.repository);
      const base = await currentBase(repo, ticket);
      const extras = { isNew: clone === 'new', wants: await branchesForClone(repo, id) };
      const commits = await failingFetches.watch(
        id,
        onBranch(repo, ticket, base, (spec) => repo.mirror.commits(spec, have, start, extras)),
      );
      const line = await followRepositoryFile(repo, ticket, commits.line).catch((error: unknown) => {
        commits.bundle?.destroy();
        throw error;
      });
      return { ...commits, line };
    },
    fetchHandedIn: async (ticket, commit, have) =>
      (await repositories.ofTicket(ticket)).mirror.bundle(commit, have),
    async handIn({ ticket: id, epoch }, commit, bundle) {
      const ticket = await readTicket(ledger.db, id);
      const refusal = turnRefusal(ticket, epoch);
      if (refusal === undefined) {
        const repo = repositories.of(ticket.repository);
        const { signOff } = (await settingsMeanwhile(repo)).conventions;
        return onBranch(repo, ticket, ticket.line.base, (spec) =>
          repo.mirror.takeIn(id, spec, commit, bundle, signOff),
        );
      }
      bundle?.destroy();
      throw new Error(refusal);
    },
    fetchLfs: async (ticket, pointers) => (await repositories.ofTicket(ticket)).mirror.lfs.stream(pointers),
    async handInLfs({ ticket: id, epoch }, pointer, content) {
      const ticket = await readTicket(ledger.db, id);
      const refusal = turnRefusal(ticket, epoch);
      if (refusal === undefined)
        return repositories.of(ticket.repository).mirror.lfs.takeIn(pointer, content);
      content.destroy();
      throw new Error(refusal);
    },
    async fetchSubmodule(id, chain) {
      const { repository, line } = await readTicket(ledger.db, id);
      return repositories.of(repository).mirror.submodule(line, chain, { isPublic });
    },

    beginTurn: async (turn) => beginTurn(await repositories.ofTicket(turn.ticket), turn),
    sessionOpened: ({ ticket, epoch }, session) =>
      record(ticket, undefined, { kind: 'sessionOpened', epoch, session }),
    steering: async (turn) => steering(await repositories.ofTicket(turn.ticket), turn),
    async fetchPictures(id, pictures, takesImages) {
      const { repository, subscriptions } = await readTicket(ledger.db, id);
      const own = pictures.filter(({ thread }) => subscriptions.some((known) => known.thread === thread));
      return showPictures(repositories.of(repository), own, takesImages);
    },
    callTool: async (turn, call) =>
      callWorkerTool(await repositories.ofTicket(turn.ticket), turn, redacted(call, redact)),
    checklistChanged: ({ ticket, epoch }, items) =>
      ledger.transact(async (tx) => {
        if (turnRefusal(await currentTicket(tx, ticket), epoch) !== undefined) return;
        await changeProgress(tx, ticket, (progress) => withChecklist(progress, redacted(items, redact)));
      }),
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
