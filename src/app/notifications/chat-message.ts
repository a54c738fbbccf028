// People's, models' and servers' words are put in code spans, so that they stay text.
import { concernTopics, type ProblemConcern, type TicketConcern } from '../../domain/concern.ts';
import { code, oneLine } from '../../domain/markdown.ts';
import type { NotificationContent } from '../../domain/notification.ts';
import type { ConcernNews } from '../../domain/rules/notifying.ts';
import { problemTitles } from '../queries/problem-titles.ts';
import type { ChatView } from './chat-view.ts';

/** Of each topic. The rest are counted. */
const listed = 5;
const idsListed = 20;

const waits: Record<TicketConcern['topic'], { one: string; many: string; over: string }> = {
  approval: {
    one: 'waits for an approval',
    many: 'wait for an approval',
    over: 'No longer waiting for that approval',
  },
  question: { one: 'has a question', many: 'have a question', over: 'No longer waiting for that answer' },
  blocked: { one: 'is blocked', many: 'are blocked', over: 'No longer blocked by that' },
  failed: { one: 'has failed', many: 'have failed', over: 'No longer held by that failure' },
  review: { one: 'waits for a review', many: 'wait for a review', over: 'No longer waiting for a review' },
};

export function chatMessage(content: NotificationContent, view: ChatView): string {
  if (content.kind === 'started') {
    const { waiting } = content;
    const already = `${waiting === 1 ? '1 ticket does' : `${waiting} tickets do`} already. See \`steward status\`.`;
    return `From now on, Steward says here when something needs a person.${waiting > 0 ? ` ${already}` : ''}`;
  }
  if (content.kind === 'restored')
    return 'Steward was restored from a backup. What it said here since that backup may be said again, or be over without a word. See `steward status`.';
  const over = content.news.filter(({ goneAt }) => goneAt !== null);
  const raised = content.news.filter(({ goneAt }) => goneAt === null);
  return [...overLines(over, view), ...raisedLines(raised, view)].join('\n\n');
}

function byTopic(news: readonly ConcernNews[]): {
  problems: ProblemConcern[];
  tickets: { topic: TicketConcern['topic']; concerns: TicketConcern[] }[];
} {
  const all = news.map(({ concern }) => concern);
  const ofTickets = all.filter((concern) => concern.topic !== 'problem');
  const tickets = concernTopics
    .filter((topic) => topic !== 'problem')
    .map((topic) => ({ topic, concerns: ofTickets.filter((concern) => concern.topic === topic) }))
    .filter(({ concerns }) => concerns.length > 0);
  return { problems: all.filter((concern) => concern.topic === 'problem'), tickets };
}

function raisedLines(news: readonly ConcernNews[], view: ChatView): string[] {
  const { problems, tickets } = byTopic(news);
  const lines = problems.slice(0, listed).map((problem) => {
    const more = view.mayRead(problem) ? code(oneLine(problem.text, 600)) : 'See `steward status`.';
    return `Problem: ${concernTitle(problem, view)}.\n${more}`;
  });
  if (problems.length > listed)
    lines.push(`More problems: ${problems.length - listed}. See \`steward status\`.`);
  for (const { topic, concerns } of tickets) {
    const rest = concerns.length > listed + 1 ? concerns.slice(listed) : [];
    lines.push(
      ...concerns.slice(0, concerns.length - rest.length).map((concern) => ticketLines(concern, view)),
    );
    if (rest.length > 0) lines.push(`${rest.length} more ${waits[topic].many}: ${listTicketIds(rest)}.`);
  }
  return lines;
}

function ticketLines(concern: TicketConcern, view: ChatView): string {
  const { ticket, topic, title, text, url, repository } = concern;
  const show = `See \`steward show ${ticket}\`.`;
  if (!view.mayRead(concern)) return `${ticket} ${waits[topic].one}. Its text is not for this chat. ${show}`;
  const label = repository && view.labelOf(repository);
  const heading = `${ticket}${label ? ` in ${code(label)}` : ''} ${waits[topic].one}: ${code(oneLine(title, 100))}`;
  const link = (address: string): string => (/^https?:\/\/[^\s<>]+$/.test(address) ? address : show);
  if (topic === 'review') return `${heading}\n${link(text)}`;
  return [heading, ...(text ? [code(oneLine(text, 300))] : []), link(url)].join('\n');
}

function overLines(news: readonly ConcernNews[], view: ChatView): string[] {
  const { problems, tickets } = byTopic(news);
  const titles = [...new Set(problems.map((problem) => concernTitle(problem, view)))];
  return [
    ...titles.slice(0, listed).map((title) => `Over: ${title}.`),
    ...(titles.length > listed ? [`More problems that are over: ${titles.length - listed}.`] : []),
    ...tickets.map(({ topic, concerns }) => `${waits[topic].over}: ${listTicketIds(concerns)}.`),
  ];
}

function concernTitle(problem: ProblemConcern, view: ChatView): string {
  const titles: Readonly<Record<string, string>> = problemTitles;
  const label = problem.repository && view.mayRead(problem) && view.labelOf(problem.repository);
  return `${titles[problem.kind] ?? problem.kind}${label ? ` (${code(label)})` : ''}`;
}

function listTicketIds(concerns: readonly TicketConcern[]): string {
  const ids = concerns.slice(0, idsListed).map(({ ticket }) => ticket);
  return ids.join(', ') + (concerns.length > idsListed ? ` and ${concerns.length - idsListed} others` : '');
}
