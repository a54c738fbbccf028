import { code } from '../domain/markdown.ts';
import { stageOf } from '../domain/stage.ts';
import type { Ticket } from '../domain/ticket.ts';
import { whatIs } from '../policy/capabilities.ts';
import { conversationLimit, conversationWithin } from './conversations.ts';
import type { Overrides, RouterFacts } from './facts.ts';
import { bullets, literal, messageLimit, paragraphs, phrase, quoted, section } from './markup.ts';
import { memoriesText } from './memories.ts';
import { part, teamSection } from './parts.ts';
import { markedTrigger } from './triggers.ts';

const relatedLimit = 8000;
const ticketsDetailed = 20;
const labelsShown = 200;
const openTicketsBytes = 600;

/** The host says this after the parts, since a team's own part may have been written for the other kind of router. */
const waysToTheCode = {
  agent: 'Your directory is a read-only checkout of the default branch. Tool names may carry a prefix.',
  direct:
    'You have no directory or shell: `list`, `view`, `grep` and `history` read the default branch. ' +
    "The repository's own guidance, if any, is in AGENTS.md or CLAUDE.md.",
};

const oneOfSeveral =
  'This thread is about that repository alone. If the message plainly asks about another, `answer` that it needs a ' +
  'new thread which names that one, and that not every repository is open to every chat.';

export type RouterKind = keyof typeof waysToTheCode;

export interface RouterPrompt {
  /** The same from one message to the next, so that a provider can cache it. */
  readonly instructions: string;
  /** The message comes after all that only explains it. */
  readonly question: string;
  /** Only work that nobody asked for needs an assessment. */
  readonly asksAssessment: boolean;
  readonly offersTriage?: boolean;
  /** Only a chat's message can be about one of several. */
  readonly asksRepository?: boolean;
  /** It has no repository to read yet. */
  readonly onlyDecides?: boolean;
}

export function routerPrompt(overrides: Overrides, facts: RouterFacts, kind: RouterKind): RouterPrompt {
  const instructions = paragraphs(
    part(overrides, 'router'),
    teamSection(overrides, 'scope'),
    teamSection(overrides, 'communication'),
    section(
      'Where you are',
      `The repository is ${literal(facts.repository)}. People here know Steward as ${literal(facts.handle)}.`,
      facts.isOneOfSeveral ? oneOfSeveral : '',
      waysToTheCode[kind],
    ),
    section(
      'What Steward can do here',
      `It can: ${whatIs('on', facts.capabilities).join('; ')}.`,
      `It cannot: ${whatIs('off', facts.capabilities).join('; ')}. Promise none of that.`,
    ),
  );
  return {
    instructions,
    question: questionText(overrides, facts, kind),
    asksAssessment: isUnasked(facts),
    offersTriage: facts.triage !== undefined,
    asksRepository: facts.isOneOfSeveral,
  };
}

function isUnasked({ strength, purpose }: RouterFacts): boolean {
  return strength === 'inferred' && purpose !== 'held';
}

/** The `tickets` tool's answer. */
export function openTicketsText({ newest, count }: RouterFacts['open']): string {
  return paragraphs(
    `Open in all: ${count}.${count > newest.length ? ` These are the newest ${newest.length}.` : ''}`,
    bullets(...newest.map(ticketLine)),
  );
}

/** The newest that fit, so that the request does not grow with the backlog. */
function openTicketsInBrief({ newest, count }: RouterFacts['open']): string {
  let left = openTicketsBytes;
  const firstShown =
    newest.findLastIndex((ticket) => (left -= Buffer.byteLength(ticketLine(ticket))) < 0) + 1;
  return paragraphs(
    openTicketsText({ newest: newest.slice(firstShown), count }),
    firstShown > 0 ? 'Call `tickets` if an older one may bear on the decision.' : '',
  );
}

function questionText(overrides: Overrides, facts: RouterFacts, kind: RouterKind): string {
  const { trigger, standing, strength, purpose, open } = facts;
  return paragraphs(
    memoriesText(facts.memories),
    section('Open tickets', kind === 'direct' ? openTicketsInBrief(open) : openTicketsText(open)),
    section('Related threads', ...facts.related.map((other) => conversationWithin(other, relatedLimit))),
    section('The thread', conversationWithin(facts.conversation, conversationLimit)),
    section(
      'Tickets that this thread carries or the message names',
      paragraphs(...facts.tickets.slice(-ticketsDetailed).map(ticketDetails)) || 'None.',
    ),
    section('The message to judge', markedTrigger(trigger, standing, messageLimit)),
    section(
      'Handed back',
      ...facts.returnedBy.map(({ ticket, reason }) => `${ticket} returned it:\n${quoted(reason, 4000)}`),
    ),
    facts.tickets.length > 0 && strength === 'explicit'
      ? section('Decisions about a ticket', part(overrides, 'ticket-decisions'))
      : '',
    isUnasked(facts)
      ? section('Unasked work', part(overrides, 'assessment'), ...facts.rules.map(ruleText))
      : '',
    facts.triage ? section('Triage', part(overrides, 'triage'), labelsText(facts.triage.labels)) : '',
    purpose === 'held' ? section('A held message', part(overrides, 'oversight')) : '',
    section(
      'Your decision',
      `Its strength is ${strength}. Call \`decide\` with one of: ${facts.permitted.map(code).join(', ')}.`,
    ),
  );
}

function labelsText(labels: readonly string[]): string {
  if (labels.length === 0) return 'You may set no label.';
  return `The labels that you may set: ${labels.slice(0, labelsShown).map(literal).join(', ')}.`;
}

function ruleText({ id, instruction }: RouterFacts['rules'][number]): string {
  return `Rule ${literal(id)}: ${instruction}`;
}

function ticketLine(ticket: Ticket): string {
  const { id, title, outcome, requester, origin } = ticket;
  const state = outcome ? `ended as ${outcome}` : stageOf(ticket);
  return `${id} (${state}) ${phrase(title)}, for ${literal(requester.login)} on ${literal(origin.thread)}`;
}

function ticketDetails({ ticket, mandate }: RouterFacts['tickets'][number]): string {
  const facts = bullets(
    `Scope: ${phrase(mandate.scope, 3000)}`,
    mandate.paths.length > 0 ? `Only within: ${mandate.paths.map(literal).join(', ')}` : '',
    `Base: ${literal(ticket.line.base)}`,
    ticket.needsPlan
      ? 'It pushes nothing until a person approves its plan with the command "approve". You cannot.'
      : '',
    mandate.merge ? '' : 'It may not be merged by Steward.',
    ...ticket.pulls.map(({ url, state }) => `Pull request: ${literal(url)} (${state})`),
    ticket.report ? `Last report: ${phrase(ticket.report.summary, 1000)}` : '',
    ticket.question === null ? '' : `Open question: ${phrase(ticket.question, 1000)}`,
    ticket.hold ? `On hold: ${phrase(ticket.hold.reason, 1000)}` : '',
    ticket.stop || ticket.revoked ? 'Its mandate was withdrawn, so it can take nothing more.' : '',
  );
  return `${ticketLine(ticket)}\n${facts}`;
}
