import { messageOf } from '../domain/message-of.ts';
import { SourceError, type SourceFault } from '../platforms/source-error.ts';

/** Thrown by a permit: the write that it was asked for is no longer wanted, or not now. */
export class CalledOff extends Error {
  override readonly name = 'CalledOff';
}

/**
 * No later attempt can end differently, and the ledger owes nothing more, so Temporal makes none. Where it still owes
 * the step, the workflow would ask for it again at once, with no back-off. So a lasting refusal is a step's result.
 */
export class Unrecoverable extends Error {
  override readonly name = 'Unrecoverable';
}

/** A failure that no source explained says nothing about whether a write was stored. */
export function faultOf(error: unknown): SourceFault {
  return error instanceof SourceError ? error.fault : { kind: 'unclear' };
}

/** How long a rate limit asks to be left alone, if that is what this is. */
export function waitAskedBy(error: unknown): number | undefined {
  const fault = faultOf(error);
  return fault.kind === 'rateLimited' ? fault.wait : undefined;
}

/** For `catch`, where a thread may have been deleted. */
export function nothingIfGone(error: unknown): undefined {
  if (faultOf(error).kind !== 'gone') throw error;
}

/** How git and the system tell of a remote that is down or limiting, and of a full disk. */
const passingWords = [
  /returned error: (5\d\d|429)|Could not resolve host|Failed to connect|Connection (reset|timed out)|Empty reply/,
  /No space left|Out of diskspace|disk is full/i,
];

/** Whether time may mend it. */
export function mayPass(error: unknown): boolean {
  if (error instanceof SourceError) return error.fault.kind !== 'gone';
  return passingWords.some((words) => words.test(messageOf(error)));
}
