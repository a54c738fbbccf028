// The worker's tools that look at the forge or act on it. They only record: the outbox makes the writes.
import type { z } from 'zod';
import { heldInTurn } from '../../domain/inbox.ts';
import { openPull } from '../../domain/pulls.ts';
import { repositoryOf } from '../../domain/repository.ts';
import { rerunsLeft } from '../../domain/rules/forge-tools.ts';
import { firingOf } from '../../domain/schedule.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { isoTime } from '../../domain/time.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { wasApplied } from '../../ledger/apply-event.ts';
import { digest } from '../../ledger/stamps.ts';
import { heardBy } from '../../ledger/tickets.ts';
import { readTrigger } from '../../ledger/triggers.ts';
import { chooseLabels } from '../../policy/labels.ts';
import type { ToolAnswer, ToolCall } from '../../runner/control-api.ts';
import type { actionTools } from '../../runner/forge-tools.ts';
import { workerTools } from '../../runner/tool-schemas.ts';
import { labelsToSet } from '../access/labels.ts';
import type { RepositoryContext } from '../context.ts';
import { readTool } from '../evals/read-conversation.ts';
import { listIssues, searchThreads } from '../evals/search-threads.ts';
import { nothingIfGone } from '../failures.ts';
import { type Action, answerable, refuse, readTicketRequests } from './tool-action.ts';

type InputOf<Tool extends keyof typeof actionTools> = z.infer<(typeof actionTools)[Tool]['input']>;

export async function forgeToolAction(
  repo: RepositoryContext,
  ticket: Ticket,
  { tool, input }: ToolCall,
): Promise<Action | ToolAnswer> {
  const request = (await readTicketRequests(repo.ledger.db, ticket)).at(-1);
  if (!request) return refuse('This ticket has no mandate.');
  const { epoch, origin, line } = ticket;
  const own = ticket.subscriptions.map(({ thread }) => thread);
  const lookedUp = (by: 'search' | 'read', subject: string, answer: ToolAnswer): Action | ToolAnswer =>
    answer.refused ? answer : { event: { kind: 'lookedUp', epoch, tool: by, subject }, done: answer.text };
  switch (tool) {
    case 'read': {
      const wanted = workerTools.read.input.parse(input);
      const pinned = line.fork && { thread: origin.thread, head: line.fork.head };
      return lookedUp(tool, wanted.thread, await readTool(repo, wanted, { request, own, pinned }));
    }
    case 'search': {
      const wanted = workerTools.search.input.parse(input);
      const { query } = wanted;
      if (query === undefined) return lookedUp(tool, 'open issues', await listIssues(repo, wanted, request));
      return lookedUp(tool, query, await searchThreads(repo, { ...wanted, query }, { request, own }));
    }
    case 'label':
      return label(repo, ticket, request, workerTools.label.input.parse(input));
    case 'rerun':
      return rerun(repo, ticket);
    case 'resolve':
      return resolve(repo, ticket, workerTools.resolve.input.parse(input));
    default:
      return refuse(`There is no tool ${tool}.`);
  }
}

async function label(
  repo: RepositoryContext,
  ticket: Ticket,
  request: Trigger,
  { labels: wanted, thread: named }: InputOf<'label'>,
): Promise<Action | ToolAnswer> {
  const { epoch, origin, subscriptions } = ticket;
  const usual = repositoryOf(origin.thread) ? origin.thread : openPull(ticket)?.thread;
  const thread = named === undefined ? usual : (repo.forge.threadAt(named) ?? named);
  const isOwn = subscriptions.some((known) => known.thread === thread && !known.followed);
  const isScheduled = firingOf(request) !== undefined;
  if (
    !thread ||
    repositoryOf(thread) !== repo.key ||
    !(isOwn || (isScheduled && (await isIssue(repo, thread))))
  ) {
    return refuse(
      isScheduled
        ? "Give an issue of this repository as `thread`. Of pull requests, you may label only this ticket's own."
        : "You may label only this ticket's own issue or pull request, once that exists.",
    );
  }
  const chosen = chooseLabels(wanted, await labelsToSet(repo));
  if ('refusal' in chosen) return refuse(chosen.refusal);

  const held = heldInTurn(ticket).at(-1);
  const cause = held ? (await readTrigger(repo.ledger.db, held.id)).body : request;
  const { labels } = chosen;
  // Otherwise each run would put back what a person has taken off.
  const since = firingOf(cause) ? isoTime(0) : cause.at;
  return {
    id: `labelled/${digest(cause.id, JSON.stringify([thread, labels]))}`,
    event: { kind: 'labelled', epoch, to: { thread }, labels, since },
    done: 'Steward sets them. One that a person has taken off since they asked stays off.',
  };
}

async function isIssue({ forge }: RepositoryContext, thread: ThreadId): Promise<boolean> {
  const discussion = await forge.read(thread).catch(nothingIfGone);
  return discussion !== undefined && !discussion.thread.pull;
}

const sayFlaky =
  'If the failure is not yours, change no code for it, and say once with `reply` that it looks flaky.';

async function rerun(repo: RepositoryContext, ticket: Ticket): Promise<Action | ToolAnswer> {
  const { forge, budgets, ledger } = repo;
  const pull = openPull(ticket);
  if (!forge.reruns) return refuse(`This forge lets only a person rerun a job. ${sayFlaky}`);
  if (budgets.reruns === 0) return refuse(`The settings allow no rerun. ${sayFlaky}`);
  if (!pull) return refuse('You have no open pull request, so there is no job to rerun.');
  const commit = pull.head;
  const runs = await forge.reruns.failedRuns(commit);
  if (runs.length === 0)
    return refuse(
      `No job of the forge's own CI stands failed on ${commit}: it has passed, runs again, or is another service's. ${sayFlaky}`,
    );

  const facts = { epoch: ticket.epoch, to: { thread: pull.thread }, commit, runs };
  const id = `reran/${digest(commit, runs.map((run) => `${run.id} ${run.attempt}`).join())}`;
  const next = 'Change no code for it, and report `ready`. Another failure wakes you, and a pass does not.';
  if (await wasApplied(ledger, ticket.id, id)) return refuse(`That rerun was already asked for. ${next}`);
  const left = rerunsLeft(ticket, commit, runs, budgets);
  if (left > 0) {
    const done = `The failed jobs will run again. Reruns left for this commit: ${left - 1}. ${next}`;
    return { id, event: { kind: 'reran', ...facts }, done };
  }
  return {
    id: `rerunsSpent/${commit}`,
    event: { kind: 'rerunsSpent', ...facts },
    isRefusal: true,
    done:
      `Nothing was rerun: a commit gets ${budgets.reruns} reruns. Steward tells people that the test looks flaky, ` +
      'so do not say it again. Change no code to get a pass, and report `ready`.',
  };
}

async function resolve(
  { forge, ledger }: RepositoryContext,
  ticket: Ticket,
  { message, text = '' }: InputOf<'resolve'>,
): Promise<Action | ToolAnswer> {
  const pull = openPull(ticket);
  if (!pull || pull.fork)
    return refuse('No commit of yours is pushed to an open pull request here. Use `reply` instead.');
  const heard = (await heardBy(ledger.db, ticket.id, answerable)).map(({ event }) => event);
  const asked = (await readTicketRequests(ledger.db, ticket)).map((trigger) => ({
    trigger,
    pull: undefined,
  }));
  for (const { trigger, pull: then } of [...heard, ...asked]) {
    const anchor = trigger.thread === pull.thread ? anchorIn(trigger, message) : undefined;
    if (anchor === undefined) continue;
    const to = { thread: pull.thread, anchor };
    const commentedOn = then?.head ?? pull.head;
    const effect = forge.reviewThreads
      ? 'and resolves the thread'
      : 'but this forge lets only a person resolve the thread';
    return {
      event: { kind: 'resolving', epoch: ticket.epoch, to, text, commentedOn },
      done:
        `Once your commit is pushed, Steward replies there with it, ${effect}. Do not also reply. ` +
        'Nothing happens if no commit follows the comment, or if someone writes in that thread first.',
    };
  }
  return refuse('No inline comment that you were given on your pull request has that id.');
}

function anchorIn(trigger: Trigger, id: string): string | undefined {
  if (trigger.kind !== 'message') return undefined;
  return trigger.id === id ? trigger.anchor : trigger.review?.comments.find((each) => each.id === id)?.anchor;
}
