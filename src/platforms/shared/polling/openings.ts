import { type Person, samePerson } from '../../../domain/person.ts';
import { authoredOpening, type AuthoredText } from '../authored-text.ts';
import type { IssueEvent } from '../items.ts';
import type { ForgePoll, Visited } from './forge-poll.ts';
import { consider } from './messages.ts';

/** A mention, a label and an assignment by one person within this many seconds are one request. */
const oneGesture = 60;

/** A label or an assignment that points Steward at a thread. */
interface Pointer {
  readonly id: string;
  readonly actor: Person;
  readonly at: number;
  /** The same thing was done before, and undone. */
  readonly isRepeat: boolean;
}

/** Notes the requests that a thread's title and body make: by themselves, by label and by assignment. */
export async function readOpening(context: ForgePoll, { item, events }: Visited): Promise<void> {
  const opening = authoredOpening(context.ids, item, events);
  const arrival = events.findLast(({ event }) => event === 'transferred');
  if (arrival) context.arrivals.set(item.number, arrival.created_at);
  const start = context.startOf(opening.content.thread);
  await consider(context, opening);

  let previous: Pointer | undefined;
  for (const pointer of pointersAt(context, { item, events })) {
    const isEcho = previous !== undefined && belongsTo(pointer, previous.actor, previous.at);
    previous = pointer;
    if (isEcho || pointer.at < start || !(await context.isNew(pointer.id))) continue;
    // The first poll must see each pointer, to know it as history.
    if (!context.isFirst && (await joinsOpening(context, opening, pointer))) continue;
    context.candidates.set(pointer.id, { kind: 'pointed', ...pointer, authored: opening });
  }
}

function belongsTo(pointer: Pointer, actor: Person, at: number): boolean {
  return !pointer.isRepeat && samePerson(pointer.actor, actor) && pointer.at - at <= oneGesture;
}

/** An opening that its own author labels at once is a single request, with or without a mention. */
async function joinsOpening(context: ForgePoll, opening: AuthoredText, pointer: Pointer): Promise<boolean> {
  if (!belongsTo(pointer, opening.author, opening.created)) return false;
  const candidate = context.candidates.get(opening.id);
  if (candidate?.kind !== 'new')
    return (await context.request.recordedMessage(opening.id))?.addressee === 'steward';
  context.candidates.set(opening.id, { ...candidate, addressee: 'steward' });
  return true;
}

/** The label and the assignment that stand now, oldest first. One that was taken back asks for nothing. */
function pointersAt(context: ForgePoll, { item, events }: Visited): Pointer[] {
  const { account, options } = context.connection;
  const isLabel = (name = ''): boolean => name.toLowerCase() === options.label.toLowerCase();
  const isSteward = (person: Person): boolean => samePerson(person, account);
  const histories: IssueEvent[][] = [];
  if (item.labels.some((name) => isLabel(name))) {
    histories.push(events.filter(({ event, label }) => event === 'labeled' && isLabel(label?.name)));
  }
  if (item.assignees?.some(isSteward)) {
    histories.push(events.filter(({ event, assignee }) => event === 'assigned' && isSteward(assignee)));
  }

  const pointers = histories.flatMap((history) => {
    const last = history.at(-1);
    if (!last && context.mayLag(item.updated_at)) context.unsettled.add(item.number);
    if (!last) return [];
    // The actor of an assignment can be the assignee; the assigner is who did it.
    const actor = last.assigner.kind === 'deleted' ? last.actor : last.assigner;
    return [
      {
        id: context.ids.of(`event:${last.id}`),
        actor,
        at: last.created_at,
        isRepeat: history.length > 1,
        order: last.id,
      },
    ];
  });
  return pointers.sort((a, b) => a.order - b.order);
}
