import { openPull } from './pulls.ts';
import type { Ticket } from './ticket.ts';

export type Stage = 'ended' | 'working' | 'queued' | 'question' | 'blocked' | 'failed' | 'review' | 'idle';

export function stageOf(ticket: Ticket): Stage {
  if (ticket.outcome) return 'ended';
  if (ticket.slot === 'held') return 'working';
  if (ticket.slot === 'wanted' || ticket.awaitsModel) return 'queued';
  if (ticket.question !== null) return 'question';
  if (ticket.hold) return ticket.hold.state;
  if (ticket.report?.state === 'ready' && openPull(ticket)) return 'review';
  return 'idle';
}

export function needsPerson(stage: Stage): boolean {
  return stage === 'question' || stage === 'blocked' || stage === 'failed' || stage === 'review';
}
