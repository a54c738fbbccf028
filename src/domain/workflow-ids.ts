// A workflow's id is what keeps it single, so each is built in one place.
import type { ThreadId } from './thread.ts';

export const workflowIds = {
  source: (name: string): string => `source/${name}`,
  thread: (thread: ThreadId): string => `thread/${thread}`,
  ticket: (ticket: string): string => `ticket/${ticket}`,
  assignment: (ticket: string, number: number): string => `ticket/${ticket}/assignment/${number}`,
  /** Temporal adds the time. */
  firing: (schedule: string): string => `firing/${schedule}`,
  outbox: (thread: ThreadId): string => `outbox/${thread}`,
};

/** Evals have a queue of their own, so that they never hold other work up. */
export const evalQueue = (taskQueue: string): string => `${taskQueue}-evals`;

export const runnerQueue = (taskQueue: string, runner: string): string => `${taskQueue}-runner-${runner}`;
