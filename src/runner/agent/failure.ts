import { RequestError, type SessionUpdate, type StopReason } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { messageOf } from '../../domain/message-of.ts';
import type { ModelFault } from '../../domain/usage.ts';
import { reportedFault } from './reported-fault.ts';

/** The agent or its model failed. A transient failure is worth another try. */
export class AgentFailure extends Error {
  override readonly name = 'AgentFailure';
  readonly transient: boolean;
  /** Present where the failure is the provider's. */
  readonly fault: ModelFault | undefined;

  constructor(message: string, transient: boolean, fault?: ModelFault) {
    super(message);
    this.fault = fault;
    this.transient = transient;
  }
}

/** Words that hint at a passing cause, but not at the provider. */
const worthAnotherTry = /try again|temporar|unavailable|network|connect|transport_lost|worker_shutdown/i;

const claudeLimit = z.object({
  _meta: z.object({
    '_claude/rateLimit': z.object({ status: z.literal('rejected'), resetsAt: z.number() }),
  }),
});

/** When a subscription's limit resets, if this is the update in which Claude says that it has reached one. */
export function limitResetIn(update: SessionUpdate): number | undefined {
  const limit = update._meta && claudeLimit.safeParse(update).data?._meta['_claude/rateLimit'];
  return limit ? limit.resetsAt * 1000 : undefined;
}

/** An error that the agent reported, with the data that came with it. */
export function providerFailure(words: string, data?: unknown, resetAt?: number): AgentFailure {
  const fault = reportedFault(words, data, Date.now());
  if (!fault) return new AgentFailure(words, worthAnotherTry.test(words));
  if (fault.kind === 'lasting') return new AgentFailure(words, false, fault);
  return new AgentFailure(words, true, { ...fault, ...(fault.status === 429 && resetAt && { resetAt }) });
}

/** Codex and Claude say no more than "Authentication required", so the cause and the fix are added. */
export function requestFailure(error: RequestError, usesLogin: boolean, resetAt?: number): AgentFailure {
  if (error.code !== RequestError.authRequired().code)
    return providerFailure(describeError(error), error.data, resetAt);
  const cause = usesLogin
    ? "The model's provider rejected the saved login. Log in again with the agent itself."
    : "The model's provider rejected the key. Correct the key that agent.env names, and start Steward again.";
  return new AgentFailure(`${cause} The agent said: ${describeError(error)}`, false);
}

/** Nothing for a normal end. A turn that was cut off can go on in another. */
export function stopFailure(reason: StopReason): AgentFailure | undefined {
  switch (reason) {
    case 'refusal':
      return new AgentFailure('The model refused to go on.', false);
    case 'cancelled':
      return new AgentFailure('The agent cancelled its turn.', true);
    case 'max_tokens':
      return new AgentFailure("The turn was cut off at the model's limit of tokens.", true);
    case 'max_turn_requests':
      return new AgentFailure("The turn was cut off at the agent's limit of model requests.", true);
    case 'end_turn':
      return undefined;
  }
}

export function describeError(error: unknown): string {
  if (error instanceof RequestError && error.data) return `${error.message} ${JSON.stringify(error.data)}`;
  return messageOf(error);
}
