// All that Steward itself says to people. The host's words come before a model's, so that a model's open code
// fence, or a cut at the service's size, can never hide them.
// The patterns at the end of this file read some of these words back after a restore. Change both together.
import { type SizeApproval, approvalSubject } from './approval.ts';
import type { Budgets } from './budgets.ts';
import type { Delivery } from './delivery.ts';
import { code, fenced, oneLine } from './markdown.ts';
import { openPull } from './pulls.ts';
import type { ReplyKind } from './receipt.ts';
import type { Repository } from './repository.ts';
import { firingLine } from './schedule.ts';
import { type Stage, stageOf } from './stage.ts';
import type { PullRequest } from './thread.ts';
import type { Hold, Outcome, Pull, Round, Stop, Ticket, Unread } from './ticket.ts';
import { isoTime } from './time.ts';
import type { CommandResult, PassedLimit } from './turn.ts';
import { inDollars } from './usage.ts';

export const paragraphs = (...parts: string[]): string => parts.filter((part) => part !== '').join('\n\n');
const short = (commit: string): string => commit.slice(0, 7);
export const bullets = (items: readonly string[]): string => items.map((item) => `- ${item}`).join('\n');

function duration(milliseconds: number): string {
  const [size, unit] = milliseconds >= 60_000 ? [60_000, 'minute'] : [1000, 'second'];
  const count = Number((milliseconds / size).toFixed(1));
  return `${count} ${unit}${count === 1 ? '' : 's'}`;
}

export const acknowledgement = (ticket: Ticket, text: string): string =>
  `On it, as ${ticket.id}. ${text}`.trim();

export const question = (ticket: Ticket, text: string, context: string): string =>
  paragraphs(`I have a question before I go on with ${ticket.id}.`, text, context);

export function held(ticket: Ticket, { state, reason, until, isOfBatch }: Hold): string {
  if (isOfBatch) return paragraphs(`${ticket.id} is blocked.`, reason);
  const next = until ? afterDailyCap : 'Reply here to carry on, or mention me with `retry`.';
  return paragraphs(`${ticket.id} ${state === 'blocked' ? 'is blocked' : 'failed'}. ${next}`, reason);
}

export const approvalNeeded = (ticket: Ticket, approval: SizeApproval): string =>
  paragraphs(
    `${ticket.id} waits for an approval of ${approvalSubject(approval)}, so nothing was pushed.${checkLine(approval.delivery)}`,
    bullets(approval.excesses),
    'Mention me with `approve` to have this commit delivered as it is, or tell me what to leave out.',
    approval.delivery.summary,
  );

export const baseForbidden = (base: string): string =>
  `My policy does not allow pull requests into ${code(base)}. My operator can add it to \`policy.bases\`.`;

export function baseRefused(
  base: string,
  fault: 'missing' | 'tag' | 'forbidden',
  allowed: readonly string[],
): string {
  const cause = {
    missing: `This repository has no branch ${code(base)}.`,
    tag: `${code(base)} is a tag, and a pull request can go only into a branch. Cut a branch from it, and ask again.`,
    forbidden: baseForbidden(base),
  };
  return `I have not taken this up. ${cause[fault]} I can work on ${allowed.map(code).join(', ')}.`;
}

export const textKept = (field: 'title' | 'body'): string =>
  field === 'title'
    ? 'I left the title as it is, since a person has edited it.'
    : 'I left the description as it is, since a person may have edited it.';

export const pullRefused = (what: string, words: string): string =>
  `I could not ${what}: ${code(oneLine(words, 300))}`;

export const withRemarks = (remarks: readonly string[], summary: string): string =>
  paragraphs(...remarks, summary);

const checkLine = ({ passedCheck }: Delivery): string =>
  passedCheck === null ? '' : ` The check ${code(passedCheck)} passed on it.`;

export function result(ticket: Ticket, delivery: Delivery, pull: Pull, opened: boolean): string {
  const commit = short(delivery.commit);
  const done = opened ? `Opened ${pull.url} with commit ${commit}` : `Pushed ${commit} to ${pull.url}`;
  const rewrite = delivery.replaces ? ` It replaces my commits up to ${short(delivery.replaces)}.` : '';
  return paragraphs(`${done} (${ticket.id}).${rewrite}${checkLine(delivery)}`, delivery.summary);
}

export const pullFound = (ticket: Ticket, { url, head }: PullRequest): string =>
  `Opened ${url} with commit ${short(head)} (${ticket.id}).`;

/** A longer patch would be cut by the service, and a cut patch does not apply. */
export const patchLimit = 45_000;

export const patchResult = (ticket: Ticket, delivery: Delivery, patch: string): string =>
  paragraphs(
    `I do not push a fork's code, so here is ${ticket.id} as a patch for \`git apply\`.${checkLine(delivery)}`,
    fenced(patch, 'diff'),
    delivery.summary,
  );

export const pullBody = (ticket: Ticket, delivery: Delivery, requestUrl: string, plan = ''): string =>
  paragraphs(
    causeOfPull(ticket, requestUrl),
    checkInPullBody(delivery),
    ...withPlan(delivery.body ?? delivery.summary, plan),
  );

function causeOfPull({ id, firing, strength, requester }: Ticket, requestUrl: string): string {
  if (firing) return firingLine(firing, id);
  return strength === 'explicit'
    ? `Requested by ${code(requester.login)} in ${requestUrl} (${id}).`
    : `Taken on under this repository's rules, from ${requestUrl} (${id}).`;
}

/** A forge cuts a description that is too long, and the cut must not take the plan. */
const withPlan = (description: string, plan: string): string[] =>
  description.length + plan.length > patchLimit ? [plan, description] : [description, plan];

function checkInPullBody({ passedCheck, commit, isTextOnly }: Delivery): string {
  if (passedCheck !== null) return `The check ${code(passedCheck)} passed on ${short(commit)}.`;
  return isTextOnly ? '' : 'No check is set up to run before a push.';
}

export const ciIssueBody = (commit: string, url: string, scope: string): string =>
  paragraphs(`CI fails on the default branch at ${short(commit)}: ${url}`, scope);

export const pullEnded = (ticket: Ticket, pull: Pull): string =>
  `${pull.url} was ${pull.state === 'merged' ? 'merged' : 'closed without merging'} (${ticket.id}).`;

export const dropped = (ticket: Ticket, reason: string): string =>
  paragraphs(`I have dropped ${ticket.id}.`, reason);

export const originClosed = 'Its thread was closed before there was a pull request.';

export function stopped(ticket: Ticket, { by, landed, unread }: Stop): string {
  const pull = ticket.pulls.findLast((tracked) => tracked.openedByTicket && !tracked.past);
  const facts = [
    landed && `Commit ${short(landed)} had just been pushed to ${code(ticket.line.branch)}.`,
    pull && (pull.state === 'merged' ? `${pull.url} had just been merged.` : `${pull.url} stays as it is.`),
  ];
  const notice = [`Stopped ${ticket.id}, as ${by} asked.`, ...facts.filter(Boolean)].join(' ');
  return unread ? paragraphs(notice, notActedOn(unread)) : notice;
}

function notActedOn({ count, first }: Unread): string {
  const lines = first.map(({ by, url, text }) => `${code(by)} in ${url}${text ? `: ${code(text)}` : ''}`);
  const more = count > first.length ? [`and ${count - first.length} more`] : [];
  return paragraphs(
    'I had not dealt with these, and will not unless I am asked again:',
    bullets([...lines, ...more]),
  );
}

export const writtenBeforeStop = (ticket: Ticket): string =>
  `${ticket.id} was stopped after this was written, so I will not take it up unless I am asked again.`;

export const leftUnread = (ticket: Ticket, outcome: Outcome): string =>
  `${ticket.id} ${outcome === 'stopped' ? 'was stopped by a person' : `ended as ${outcome}`} before it had read this.`;

export function outOfRounds(round: Round, used: number): string {
  const what = {
    ci: 'CI still fails',
    conflict: 'The pull request conflicts again',
    bot: 'A bot is still commenting',
    policy: 'The policy changed again',
  };
  return `${what[round]} after ${used} rounds of my work on that. How should I go on?`;
}

export function overBudget(budget: 'turn' | 'silence' | 'turns', budgets: Budgets): string {
  const what = {
    turn: `A turn ran for more than ${duration(budgets.turn)}`,
    silence: `The agent gave no sign of life for ${duration(budgets.silence)}`,
    turns: `I have used ${budgets.turns} turns since a person last wrote`,
  };
  return `${what[budget]} (\`budgets.${budget}\`).`;
}

const workIsKept = 'The work so far is kept.';

export const ticketCapReached = (spent: number, { ticketCost = 0 }: Budgets): string =>
  `This ticket has cost ${inDollars(spent)}, and has reached its cost cap (\`budgets.ticketCost\`). ` +
  `${workIsKept} If I carry on, it may cost another ${inDollars(ticketCost)}.`;

/** US dollars. */
interface Spending {
  readonly spent: number;
  readonly limit: number;
}

export const dailyCapReached = ({ spent, limit }: Spending): string =>
  `Today's work has cost ${inDollars(spent)}, and has reached the daily cost cap of ${inDollars(limit)} ` +
  '(`budgets.dailyCost`).';

const afterDailyCap = 'I will go on by myself when the day ends, in UTC, or when my operator raises the cap.';

export const evalCapped = (spending: Spending): string =>
  paragraphs(`I cannot take this up yet. ${afterDailyCap}`, dailyCapReached(spending));

export const whyUnserved = ({ name, state }: Repository): string =>
  state === 'gone'
    ? `The repository ${name} is deleted, out of Steward's reach, or no longer in its settings.`
    : `The repository ${name} ${state === 'archived' ? 'is archived' : 'cannot be read at the moment'}.`;

export const repositoryAwaited = (ticket: Ticket, reason: string): string =>
  paragraphs(`${ticket.id} waits, and will go on by itself if its repository comes back.`, reason);

export const modelAwaited = (resetAt: number | null): string =>
  `My model is not taking requests${resetAt === null ? ' at the moment' : ` until ${isoTime(resetAt)}`}. ` +
  'I will go on by myself when it is back.';

export const requestWaits = (cause: 'model' | 'dailyCost'): string =>
  `I have not taken this up yet. ${cause === 'model' ? modelAwaited(null) : `The daily cost cap is reached. ${afterDailyCap}`}`;

export const modelRefused = (reason: string): string =>
  paragraphs(
    "My model's provider refused the request, and waiting will not mend that. It said:",
    fenced(reason),
  );

export function overLimit({ limit, allowed }: PassedLimit): string {
  const what = { memory: 'more memory', processes: 'more processes', disk: 'more disk space' };
  return `The turn used ${what[limit]} than its limit of ${allowed} (\`agent.limits.${limit}\`), so I ended it. ${workIsKept}`;
}

export const wentIdle = (ticket: Ticket, budgets: Budgets): string =>
  paragraphs(
    `Nothing has happened for ${duration(budgets.idle)}, and I still owe you an answer or a result.`,
    ticket.report?.summary ?? '',
  );

export const keptCrashing = (times: number): string =>
  `I crashed or was cut off ${times} times in a row while I worked on this, so the work itself may be the cause, ` +
  'as by using up my memory. My operator should look at the log before I go on.';

export const neverReported = 'The agent ended its turns without ever saying where the work stands.';

export const agentFailed = (reason: string): string => paragraphs('The coding agent failed:', fenced(reason));

export const prepareFailed = ({ output }: CommandResult): string =>
  paragraphs('The `prepare` command failed, so the agent never started:', fenced(output));

export const faultyFile = (fault: string): string =>
  paragraphs(
    "This repository's settings file has a fault. Correct it on the default branch first: I work on nothing without its checks and limits.",
    fenced(fault),
  );

export const runnerFailed = (step: 'prepare' | 'check', reason: string): string =>
  paragraphs(`I could not ${step === 'prepare' ? 'set up the clone' : 'run the check'}:`, fenced(reason));

export const breached = (breaches: readonly string[]): string =>
  paragraphs('The change is outside my limits, so nothing was pushed.', bullets(breaches));

export const unfit = (faults: readonly string[]): string =>
  paragraphs('The change is not fit to push, so nothing was pushed.', bullets(faults));

export const staleCheck = 'The runner keeps running a check other than the one in the settings. Restart it.';

export const checkFailed = (command: string, { output }: CommandResult): string =>
  paragraphs(`The check ${code(command)} still fails, so nothing was pushed.`, fenced(output));

export const rejected = (what: 'push' | 'pullRequest', words: string): string =>
  paragraphs(
    what === 'push'
      ? 'The push failed. The remote said:'
      : 'The branch is pushed, but the pull request was refused:',
    fenced(words),
  );

/** Follows the ticket's name. */
export function doing(ticket: Ticket): string {
  const byStage = {
    ended: `has ended as ${ticket.outcome ?? ''}`,
    working: 'is being worked on',
    queued: ticket.awaitsModel
      ? 'is waiting for my model, which is not taking requests. It will go on by itself'
      : 'is waiting for a free worker',
    question: 'is waiting for an answer',
    blocked: 'is blocked',
    approval: `is waiting for an approval of ${ticket.approval ? approvalSubject(ticket.approval) : ''}`,
    failed: 'failed',
    review: `is waiting for a review of ${openPull(ticket)?.url ?? ''}`,
    idle: 'is idle',
  };
  return byStage[stageOf(ticket)];
}

export function status(ticket: Ticket): string {
  const reasons: Partial<Record<Stage, string | null>> = {
    question: ticket.question,
    blocked: ticket.awaitsRepository ?? ticket.hold?.reason,
    failed: ticket.hold?.reason,
  };
  const reason = reasons[stageOf(ticket)];
  return `${ticket.id} (${code(ticket.title)}) ${doing(ticket)}${reason ? `: ${oneLine(reason, 300)}` : ''}`;
}

export const statuses = (each: readonly string[], paused: boolean): string =>
  paragraphs(paused ? 'I am paused.' : '', ...each);

export const whichTicket = (command: string, tickets: readonly Ticket[]): string =>
  paragraphs(
    `This thread has several open tickets, so I did nothing. Name one, as in \`${command} ${tickets[0]?.id ?? ''}\`.`,
    bullets(tickets.map(status)),
  );

export const noTicket = (named: string | undefined): string =>
  named ? `${named} is not a ticket of this thread.` : 'This thread has no open ticket.';

export const requestsVoided = 'Stopped. I will not take up what was asked here.';

export const retrying = (ticket: Ticket): string => `Retrying ${ticket.id}.`;

export const attached = (ticket: Ticket): string =>
  `I have passed this on to ${ticket.id}, which now listens here too.`;

/** What kept the router from deciding. */
export type EvalFailure = 'emptyRepository' | 'fetch' | 'timeOut' | 'model' | 'router';

export function evalUnavailable(failure: EvalFailure, reason: string): string {
  const cause = {
    emptyRepository: 'the repository has no commit yet. Push a first one',
    fetch: 'I could not fetch the repository',
    timeOut: 'my model did not decide in time',
    model: "my model's provider refused the request",
    router: 'the agent that runs my model failed',
  };
  return paragraphs(
    `I could not judge this request, because ${cause[failure]}. ` +
      'Ask again later, or have my operator run `steward reevaluate`.',
    failure === 'emptyRepository' ? '' : fenced(oneLine(reason, 500)),
  );
}

const repositoriesListed = 10;

/** The operator answers on the command line, which needs the thread's id. */
export function whichRepository(names: readonly string[], operatorThread?: string): string {
  const more = names.length - repositoriesListed;
  const how = operatorThread ? `Run ${code(`steward reply ${operatorThread} NAME`)}` : 'Reply with its name';
  return paragraphs(
    `Which repository is this for? ${how}, and I will go on.`,
    bullets([
      ...names.slice(0, repositoriesListed).map(code),
      ...(more > 0 ? [`or one of ${more} more`] : []),
    ]),
  );
}

export const noRepository =
  'There is no repository that I can work on for you in this chat. My operator can open one to it in the settings.';

export const repositoryClosed =
  'I can no longer work on the repository of this thread from here. For another one, start a new thread.';

export const issueUnclaimed =
  'My policy changed while I opened this issue. I will say so here if I still take it on; if not, it is yours.';

export const secondSteward =
  'Another Steward is using my account on this repository, so requests could be done twice. ' +
  'Our operator should stop one of us: `steward status` says more.';

const pushResult = /^(?:Opened \S+ with commit \S+|Pushed \S+ to \S+) \((T-\d{1,9})\)\./;

/** The short id of the commit, if this is a result that tells of a push to a pull request. */
export const announcedCommit = (result: string): string | undefined =>
  /^(?:Opened \S+ with commit|Pushed) (\S+) /.exec(pushResult.exec(result)?.[0] ?? '')?.[1];

const openings: [ReplyKind, RegExp][] = [
  ['acknowledgement', /^On it, as (T-\d{1,9})\./],
  ['question', /^I have a question before I go on with (T-\d{1,9})\./],
  ['approval', /^(T-\d{1,9}) waits for an approval /],
  ['blocked', /^(T-\d{1,9}) is blocked\./],
  ['failed', /^(T-\d{1,9}) failed\./],
  ['stopped', /^Stopped (T-\d{1,9}), as /],
  ['result', pushResult],
  ['result', /^I have dropped (T-\d{1,9})\./],
];

const commandAnswers =
  /^(?:T-\d+ \(`|I am paused\.|This thread has |T-\d+ is not a ticket|Retrying T-|Which repository is)/;
const otherAnswers =
  /^(?:Approved for T-|T-\d+ is (?:not )?(?:approved|waiting)|Plan \d+ of T-|I did nothing|Here is what you can ask)/;
const memoryAnswers = /^(?:Noted as M-|Forgot M-|My notes for |I have lost the note M-)/;

/** Which of the replies above a text is, for a post that carries nothing but its words. */
export function recognise(text: string): { kind: ReplyKind; ticket?: string } | undefined {
  if ([commandAnswers, otherAnswers, memoryAnswers].some((start) => start.test(text)))
    return { kind: 'answer' };
  const found = openings.map(([kind, opening]) => ({ kind, ticket: opening.exec(text)?.[1] }));
  return found.find(({ ticket }) => ticket);
}
