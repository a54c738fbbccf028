import { RequestError, type StopReason } from '@agentclientprotocol/sdk';
import { messageOf } from '../../domain/message-of.ts';
import type { ModelFault } from '../../domain/usage.ts';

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

/** Providers answer 429 for an empty account too, and no wait mends that. */
const lasting = /insufficient.(quota|balance|funds)|billing|credit balance|api.key|authenticat|unauthorized/i;

const passing = [
  /\b(408|429|50[0234]|529)\b/,
  /rate.?limit|too many requests|overloaded|high demand|capacity/i,
  /server.?error|bad gateway|unavailable|temporar|try again/i,
  /time.?out|timed out|network|connect|socket|fetch failed/i,
  /\bE(AI_AGAIN|CONN[A-Z]+|HOSTUNREACH|NETUNREACH|NOTFOUND|PIPE)\b/,
];

/** ACP has one error code for all of a provider's failures, so their words are all there is to go by. */
export function providerFailure(words: string): AgentFailure {
  return new AgentFailure(words, !lasting.test(words) && passing.some((sign) => sign.test(words)));
}

/** Codex and Claude say no more than "Authentication required", so the cause and the fix are added. */
export function requestFailure(error: RequestError, usesLogin: boolean): AgentFailure {
  if (error.code !== RequestError.authRequired().code) return providerFailure(describeError(error));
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
