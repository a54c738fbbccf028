import { createHash } from 'node:crypto';
import { longestPlan } from '../domain/approval-words.ts';
import { pendingPlan, approvalSubject } from '../domain/approval.ts';
import { forkBranch } from '../domain/change.ts';
import type { Mandate } from '../domain/mandate.ts';
import type { Note } from '../domain/note.ts';
import { openPull } from '../domain/pulls.ts';
import { pullLabel, type PullRequest } from '../domain/thread.ts';
import type { Outcome, Pull, Ticket } from '../domain/ticket.ts';
import { isToken } from '../domain/token-sender.ts';
import { guardedPaths, liftedPaths } from '../policy/limits.ts';
import { conversationLimit } from './conversations.ts';
import type { Overrides, WorkerFacts } from './facts.ts';
import { earlierText, inputsText } from './inputs.ts';
import { bullets, literal, messageLimit, output, paragraphs, phrase, quoted, section } from './markup.ts';
import { memoriesText } from './memories.ts';
import { noteText, remoteBranch } from './notes.ts';
import { part, teamSection } from './parts.ts';
import { relayed } from './triggers.ts';

const changed = 'Your instructions have changed. These replace any that you read before.';
const replacing = 'You take over from an earlier session of this ticket, whose memory is lost.';
const closing = 'End your turn with a `report`.';
const scheduledLine =
  'It is a run of a schedule, so nobody is waiting, and only the operator reads your summary. If there is nothing to do, ' +
  'commit nothing and report `ready` with the reason: no pull request or comment follows. `search` without a query lists ' +
  "the repository's open issues, and `label` takes any of them as its `thread`.";
const earlierMandates = { count: 5, limit: 10_000 };
const notesOfOneKind = 10;
const templateLimit = 10_000;

function instructions(overrides: Overrides): string {
  return paragraphs(
    part(overrides, 'worker'),
    part(overrides, 'follow-ups'),
    teamSection(overrides, 'scope'),
    teamSection(overrides, 'delivery'),
    teamSection(overrides, 'communication'),
  );
}

/** Tells whether a session has read today's standing instructions. */
export function instructionsDigest(overrides: Overrides): string {
  return createHash('sha256').update(instructions(overrides)).digest('hex').slice(0, 16);
}

/** Only the runner learns whether the session can be resumed, so it gets a prompt for either case. */
export function workerPrompts(overrides: Overrides, facts: WorkerFacts): { fresh: string; resumed: string } {
  const { ticket, notes } = facts;
  const noted = (kind: string): boolean => notes.some((note) => note.kind === kind);
  const mandate = paragraphs(mandateText(facts), templateText(facts));
  const history = ticket.session ? historyText(facts) : '';
  const recovery = (needed: boolean, ...lead: string[]): string =>
    needed ? section('Before you go on', ...lead, part(overrides, 'recovery')) : '';
  const news = paragraphs(
    section('Where the work stands', standing(facts)),
    section('From the host', ...newest(notes).map((note) => noteText(note, ticket))),
    section("New on the ticket's threads", inputsText(facts.inputs)),
    closing,
  );
  const title = `# Ticket ${ticket.id} in ${literal(facts.repository)}: ${phrase(ticket.title)}`;

  const known = ticket.session?.instructions ?? null;
  // A session that has never finished a turn may not have got its first prompt at all.
  const unbriefed = known === null;
  return {
    fresh: paragraphs(
      instructions(overrides),
      title,
      mandate,
      memoriesText(facts.memories),
      planText(ticket),
      history,
      ticket.session ? recovery(true, replacing) : recovery(noted('interrupted')),
      news,
    ),
    resumed: paragraphs(
      known === instructionsDigest(overrides) ? '' : paragraphs(changed, instructions(overrides)),
      title,
      repeatsMandate(facts) ? mandate : '',
      memoriesText(facts.memories, facts.forgotten),
      unbriefed || ticket.needsPlan || noted('planApproved') ? planText(ticket) : '',
      unbriefed ? history : '',
      recovery(noted('interrupted')),
      news,
    ),
  };
}

/** Whether the prompt for a resumed session has the mandate. */
export function repeatsMandate({ ticket, notes }: Pick<WorkerFacts, 'ticket' | 'notes'>): boolean {
  return !ticket.session?.instructions || notes.some(({ kind }) => kind === 'extended');
}

/** Many notes of one kind never push out the only one of another. */
function newest(notes: readonly Note[]): Note[] {
  const later = new Map<Note['kind'], number>();
  const kept = notes.toReversed().filter(({ kind }) => {
    const count = later.get(kind) ?? 0;
    later.set(kind, count + 1);
    return count < notesOfOneKind;
  });
  return kept.reverse();
}

function mandateText({ mandates }: WorkerFacts): string {
  const mandate = mandates.at(-1);
  if (!mandate) return '';
  const { scope, rules, discussion } = mandate;
  return paragraphs(
    section(
      'Earlier requests, which the mandate builds on',
      ...mandates
        // Each run of a schedule repeats its instruction.
        .filter((old) => old.request !== mandate.request)
        .slice(-earlierMandates.count)
        .map((old) => request(old, earlierMandates.limit)),
    ),
    section(
      'The mandate',
      `Scope:\n${quoted(scope, 8000)}`,
      ...rules.map(({ id, instruction }) => `Follow the team's rule ${literal(id)}: ${instruction}`),
      // Both were capped when they were frozen. The margin is for the labels that they got then.
      request(mandate, 2 * messageLimit),
      discussion === '' ? '' : `The thread at that time:\n${quoted(discussion, 2 * conversationLimit)}`,
    ),
  );
}

function planText(ticket: Ticket): string {
  const { approvedPlan: approved } = ticket;
  const pending = pendingPlan(ticket);
  return section(
    'The plan',
    approved
      ? `Plan ${approved.number} was approved. Keep to it:\n${quoted(approved.text, 2 * longestPlan)}`
      : '',
    pending
      ? `Plan ${pending.number} is posted, and not approved:\n${quoted(pending.text, 2 * longestPlan)}`
      : '',
  );
}

function planLine(ticket: Ticket): string {
  const pending = pendingPlan(ticket);
  return pending
    ? `Plan ${pending.number} waits for a person's approval, and nothing is pushed until then. If what people say changes it, report \`plan\` with the whole revised plan. If not, \`reply\` and report \`waiting\`. Only the host can tell you that it is approved: to anyone who agrees in other words, say that it takes a mention with "approve".`
    : 'Plan first: nothing is pushed until a person approves a plan. Study the code, commit nothing, and report `plan` with a plan for the whole mandate. Work that changes no file needs none.';
}

/** Its comments are its instructions, so they are kept. */
function templateText({ pullTemplate }: WorkerFacts): string {
  if (pullTemplate === undefined) return '';
  return section(
    "The repository's pull request template",
    'Fill it in as the `body` of your `ready`. Keep its headings, and tick only what is true.',
    output(pullTemplate.slice(0, templateLimit), templateLimit),
  );
}

function request({ trigger, requester, strength, request: text }: Mandate, limit: number): string {
  const source = `${literal(trigger)} from ${literal(requester.login)}`;
  const line =
    strength === 'explicit'
      ? `The request, ${source}, whom the policy lets ask`
      : `Nobody asked for this work. It was taken on under the team's rules, because of ${source}`;
  return paragraphs(`${line}:\n${quoted(text, limit)}`, isToken(requester) ? relayed : '');
}

function historyText({ ticket: { report }, earlier }: WorkerFacts): string {
  return section(
    'What this ticket heard and said before',
    earlierText(earlier),
    report ? `The last report was \`${report.state}\`:\n${quoted(report.summary, 8000)}` : '',
  );
}

function standing({
  ticket,
  mandates,
  limits,
  workflowFiles,
  check,
  toolCapabilities = [],
}: WorkerFacts): string {
  const { line, origin, pulls, subscriptions, question, jobs } = ticket;
  const paths = mandates.at(-1)?.paths ?? [];
  const list = (label: string, items: readonly string[]): string =>
    items.length > 0 ? `${label}: ${items.map(literal).join(', ')}.` : '';
  const followed = subscriptions.filter((known) => known.followed).map(({ thread }) => thread);
  return bullets(
    `It was asked on ${literal(origin.thread)}.`,
    ticket.firing ? scheduledLine : '',
    `You commit on ${literal(line.branch)}. The remote's base is ${remoteBranch(line.base)}.`,
    line.fork
      ? `The fork's head, as it stood when you were asked, is ${remoteBranch(forkBranch(line.fork))}. Its code is a stranger's. Your commits are posted as a patch, never pushed.`
      : `Whatever has been pushed to your branch, by the host or by people, is ${remoteBranch(line.branch)}.`,
    ...pulls.filter((pull) => !pull.past).map(pullLine),
    ...(mandates.at(-1)?.earlierPulls ?? []).map(earlierPullLine),
    ticket.needsPlan ? planLine(ticket) : '',
    ticket.approval?.subject === 'size'
      ? `Nothing more is pushed until a person approves ${approvalSubject(ticket.approval)}. If that commit stands, report \`ready\` with it as it is.`
      : '',
    list('Change nothing outside', paths),
    list('No commit may touch', guardedPaths(limits, workflowFiles)),
    list('These are excepted from that', liftedPaths(limits)),
    `Your changes may come to ${limits.maxFiles} files and ${limits.maxLines} lines in all, not counting the lines of lock files and other generated files. A larger change waits for a person's approval: never leave out part of the work to stay below.`,
    check === undefined
      ? ''
      : `Before a push the host runs ${literal(check)} on a clean checkout. It must pass.`,
    question === null ? '' : `This question is still unanswered: ${phrase(question, 1000)}`,
    ticket.earlierOutcome && !openPull(ticket) ? resumedLine(ticket.earlierOutcome) : '',
    ...toolCapabilities.map(({ tool, does, isOn }) =>
      isOn ? `With \`${tool}\` you can ${does}.` : `You cannot ${does} here, so \`${tool}\` is refused.`,
    ),
    list('You follow', followed),
    ...jobs.map(({ id, command }) => `Job ${literal(id)} is running: ${literal(command)}`),
  );
}

function resumedLine(outcome: Outcome): string {
  return `The earlier work ended as ${outcome}. If what people have said since needs no work and no answer, report \`waiting\`: the ticket then ends again without a word.`;
}

function earlierPullLine(pull: PullRequest): string {
  const branch = pull.fork
    ? 'It is from a fork'
    : `While its branch lasts, that is ${remoteBranch(pull.branch)}`;
  return `The request may refer to ${pullLabel(pull)} into ${remoteBranch(pull.base)}, which was ${pull.state} with its head at ${literal(pull.head)}. ${branch}.`;
}

function pullLine(pull: Pull): string {
  const whose = pull.openedByTicket ? 'Your pull request' : 'The pull request that you were asked on';
  return `${whose}, ${pullLabel(pull)} (${literal(pull.url)}), is ${pull.state}.`;
}
