// A ticket's status for the people in its thread. The status comment and the command `status` both take it from here.
// It must read well as plain text too, for a chat. It has no task list, since a click on a box would edit the comment.
import { code } from '../markdown.ts';
import { openPull } from '../pulls.ts';
import * as words from '../reply-templates.ts';
import { stageOf } from '../stage.ts';
import type { Pull, Ticket } from '../ticket.ts';
import { isoTime } from '../time.ts';
import { describeCost, type Usage } from '../usage.ts';
import type { ChecklistItem, TicketProgress } from './progress.ts';

/** Times are epoch milliseconds. */
export interface StatusFacts {
  readonly ticket: Ticket;
  readonly progress: TicketProgress;
  /** Among its repository's tickets that wait for a worker, from 1. */
  readonly place?: number;
  readonly usage: Usage;
  readonly requestedAt: number;
  readonly changedAt: number;
}

const { paragraphs } = words;

/** It leaves out the text of a question or a hold, which was posted to whoever it is for. */
export function statusText(facts: StatusFacts, now: number): string {
  const state = `${facts.ticket.id} ${words.doing(facts.ticket)}.`;
  return paragraphs(state, details(facts), `${spending(facts, now)} · as of ${clockTime(now)}`);
}

/** `trouble` is why the status comment is not kept up. */
export function statusAnswer(facts: StatusFacts, now: number, trouble?: string): string {
  return paragraphs(words.status(facts.ticket), details(facts), spending(facts, now), trouble ?? '');
}

/** All of the status but what changes by itself: the place in line, the time and the cost. */
export function statusNews(facts: StatusFacts): string {
  return paragraphs(words.doing(facts.ticket), details({ ...facts, place: undefined }));
}

export const statusMoved = (ticket: string): string => `The status of ${ticket} is in my later comment.`;

export const lastEdits = 'I can edit this only once more. Mention me with `status` for the latest.';

export const whyNotUpdated = {
  deleted: 'My status comment was deleted, so I no longer update it.',
  edited: 'Someone has edited my status comment, so I leave it as it is.',
  frozen: 'My status comment can no longer be edited.',
};

export const editRefused = (reason: string): string =>
  `My last edit of the status comment failed: ${code(reason)}`;

/** The host's words come before the worker's. */
function details(facts: StatusFacts): string {
  const { place } = facts;
  const lines = [place === undefined ? '' : `Place in the queue: ${place}`, ...deliveryLines(facts)].filter(
    (line) => line !== '',
  );
  const { checklist, note } = workersWords(facts);
  return paragraphs(
    lines.map((line) => `- ${line}`).join('\n'),
    checklistText(checklist),
    note ? `Latest: ${note}` : '',
  );
}

/** Agents seldom tick their last step, so only a whole list outlasts the work. */
export function workersWords({ ticket, progress }: StatusFacts): {
  checklist: readonly ChecklistItem[];
  note?: string;
} {
  const { checklist = [], note } = progress;
  if (!['review', 'ended'].includes(stageOf(ticket))) return { checklist, note };
  return { checklist: checklist.every(({ state }) => state === 'done') ? checklist : [] };
}

const itemsShown = 10;
const marks = { done: '✓', doing: '▸', pending: '○' };

/** Of a long list, the part around the present step. */
function checklistText(items: readonly ChecklistItem[]): string {
  if (items.length === 0) return '';
  const present = items.findIndex(({ state }) => state !== 'done');
  const start = Math.max(0, Math.min(present - 2, items.length - itemsShown));
  const shown = items.slice(start, start + itemsShown);
  const done = items.filter(({ state }) => state === 'done').length;
  return [
    `Steps, ${done} of ${items.length} done:`,
    ...shown.map(({ text, state }) => `- ${marks[state]} ${text}`),
  ].join('\n');
}

function deliveryLines({ ticket, progress }: StatusFacts): string[] {
  const pull = openPull(ticket) ?? ticket.pulls.at(-1);
  // The state's own words have the address of one that is in review.
  const isNamed = stageOf(ticket) === 'review' || pull?.thread === ticket.origin.thread;
  return [
    pull && !isNamed ? `Pull request: ${pull.url}${pull.state === 'open' ? '' : ` (${pull.state})`}` : '',
    checkLine(ticket, pull),
    pull && progress.ci?.commit === pull.head ? ciLine(progress.ci.failed) : '',
  ];
}

function checkLine({ delivery }: Ticket, pull: Pull | undefined): string {
  if (delivery?.next === 'check') return 'Check: running';
  const passed = delivery?.passedCheck ?? pull?.delivered?.check;
  return passed ? `Check: ${code(passed)} passed` : '';
}

const jobsNamed = 3;

function ciLine(failed: readonly string[]): string {
  if (failed.length === 0) return 'CI: passed';
  const more = failed.length > jobsNamed ? ` and ${failed.length - jobsNamed} more` : '';
  return `CI: failed in ${failed.slice(0, jobsNamed).map(code).join(', ')}${more}`;
}

function spending({ ticket, usage, requestedAt, changedAt }: StatusFacts, now: number): string {
  const time = ticket.outcome
    ? `Ended ${span(changedAt - requestedAt)} after the request`
    : `${span(now - requestedAt)} since the request`;
  const cost = usage.cost === null ? '' : describeCost(usage);
  return cost ? `${time} · cost ${cost}` : time;
}

function span(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds} s`;
  if (hours === 0) return `${minutes} min`;
  return hours < 48 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} days`;
}

const clockTime = (time: number): string => `${isoTime(time).slice(0, 16).replace('T', ' ')} UTC`;
