/**
 * Control cannot serve a runner for now: the forge is down, the service's disk is full, or the service is out of reach.
 * That is no fault of a ticket's, so its step waits and uses no retry.
 */
export class PassingFailure extends Error {
  override readonly name = 'PassingFailure';
}
