import assert from 'node:assert/strict';
import { routeFollowUp } from '../../../src/app/triage/subscribers.ts';
import type { Ticket } from '../../../src/domain/ticket.ts';
import type { Trigger } from '../../../src/domain/trigger.ts';
import { heard, helper, issue, mention, message, outsider, pullIs, redCi } from '../domain/samples.ts';
import { inReview, Story } from '../domain/story.ts';

const open = (id: string) => inReview({ id }).ticket;
const ended = (id: string) => inReview({ id }).hear(pullIs('merged')).finish().ticket;
const stopped = (id: string) => inReview({ id }).take({ kind: 'stop', by: 'owner' }).ticket;
const follower = (id: string) =>
  new Story({ id, thread: { ...issue, id: 'github:9' } })
    .beginTurn()
    .take({ kind: 'followed', thread: issue.id }).ticket;

function route(trigger: Trigger, subscribers: Ticket[], threadIsOpen = true) {
  const { listeners, resumes } = routeFollowUp(heard(trigger), subscribers, threadIsOpen);
  return [...listeners.map(({ id }) => id), ...(resumes ? [`resume ${resumes.id}`] : [])];
}

describe('routing a follow-up', () => {
  it('gives it to every open subscriber, and then resumes none', () => {
    const subscribers = [open('T-1'), open('T-2'), follower('T-3'), ended('T-4')];
    assert.deepEqual(route(message(), subscribers), ['T-1', 'T-2', 'T-3']);
  });

  it('gives one that names a ticket of the thread in prose to that ticket only', () => {
    const both = [open('T-1'), open('T-2')];
    assert.deepEqual(route(message({ text: 't-2: use tabs' }), both), ['T-2']);
    assert.deepEqual(route(message({ text: '> On it, as T-2.\n\nUse tabs' }), both), ['T-1', 'T-2']);
    assert.deepEqual(route(message({ text: 'As in T-7' }), both), ['T-1', 'T-2']);
  });

  it('resumes the ticket named, else the latest', () => {
    assert.deepEqual(route(message(), [ended('T-1'), ended('T-2')]), ['resume T-2']);
    assert.deepEqual(route(message({ text: 'T-1 missed one' }), [ended('T-1'), open('T-2')]), ['resume T-1']);
    assert.deepEqual(route(message(), [ended('T-1'), follower('T-2')]), ['T-2', 'resume T-1']);
  });

  it('resumes on a closed thread only with a mention', () => {
    assert.deepEqual(route(message(), [ended('T-1')], false), []);
    assert.deepEqual(route(mention(), [ended('T-1')], false), ['resume T-1']);
  });

  it('never resumes a stopped or revoked ticket, nor an older one in its place', () => {
    assert.deepEqual(route(mention(), [ended('T-1'), stopped('T-2')]), []);
    assert.deepEqual(route(mention(), [{ ...ended('T-1'), revoked: true }]), []);
  });

  it('resumes nothing for a bot, CI or an outsider', () => {
    for (const trigger of [mention({ sender: helper }), redCi('c1'), mention({ sender: outsider })]) {
      assert.deepEqual(route(trigger, [ended('T-1')]), []);
    }
  });

  it('keeps an ended ticket up with its pull request', () => {
    assert.deepEqual(route(pullIs('open'), [ended('T-1')]), ['T-1']);
  });
});
