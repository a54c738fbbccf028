import { RequestError } from '@agentclientprotocol/sdk';
import { messageOf } from '../../domain/message-of.ts';

/** The agent or its model failed. A transient failure is worth another try. */
export class AgentFailure extends Error {
  override readonly name = 'AgentFailure';
  readonly transient: boolean;

  constructor(message: string, transient: boolean) {
    super(message);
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

export function describeError(error: unknown): string {
  if (error instanceof RequestError && error.data) return `${error.message} ${JSON.stringify(error.data)}`;
  return messageOf(error);
}
