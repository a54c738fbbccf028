import type { Actor } from '../../domain/audit.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { Refusal } from '../queries/refusal.ts';

/** What the operator's commands work with, in whichever face they were given. */
export interface Operator {
  readonly ledger: Ledger;
  readonly redact: (text: string) => string;
  readonly actor: Actor;
}

/** As much as a comment on GitHub holds. */
export const longestText = 65_536;

/** The operator's text as it is recorded. `what` names it in a refusal. */
export function recordedText({ redact }: Operator, what: string, text: string): string {
  if (text.length > longestText) {
    throw new Refusal('invalid', `The ${what} has ${text.length} characters. Shorten it to ${longestText}.`);
  }
  const clean = text.replace(/\r\n?/g, '\n').trim();
  if (clean === '') throw new Refusal('invalid', `The ${what} is empty. Give some text.`);
  return redact(clean);
}

/** The router would answer a `remember:` by asking for just that, and a batch would open a ticket for it everywhere. */
export function recordedRequest(operator: Operator, text: string): string {
  const request = recordedText(operator, 'request', text);
  if (!/^(?:@\S{1,100} )?remember ?[:：]/i.test(request)) return request;
  throw new Refusal('invalid', 'That is a note, not a request. Keep it with: steward memories add TEXT');
}
