import type { Rule } from './policy.ts';

/** The router's case for taking on work that nobody asked Steward for. */
export interface Assessment {
  readonly rules: readonly { readonly id: string; readonly matched: boolean; readonly reason: string }[];
  readonly evidence: string;
  readonly targetSettled: boolean;
  readonly designPending: boolean;
}

export type AssessmentResult =
  | { readonly kind: 'malformed' | 'unmet'; readonly reason: string }
  | { readonly kind: 'met'; readonly rules: readonly Rule[] };

/** Anything shorter is in nearly every thread, and so shows nothing. */
const shortestQuote = 4;

const flat = (text: string): string => text.replace(/\s+/g, ' ').trim();

export function assess(
  assessment: Assessment,
  enabled: readonly Rule[],
  said: readonly string[],
): AssessmentResult {
  const judged = assessment.rules.map((rule) => rule.id);
  const once = (id: string): boolean => judged.filter((other) => other === id).length === 1;
  if (judged.length !== enabled.length || !enabled.every((rule) => once(rule.id))) {
    const ids = enabled.map((rule) => rule.id).join(', ');
    return { kind: 'malformed', reason: `Judge each of these rules exactly once, and no other: ${ids}.` };
  }
  const quote = flat(assessment.evidence);
  if (quote !== '' && !said.some((text) => flat(text).includes(quote))) {
    return {
      kind: 'malformed',
      reason: 'The evidence is not in the thread. Quote one passage exactly, or ignore.',
    };
  }
  const matched = enabled.filter(({ id }) => assessment.rules.some((rule) => rule.id === id && rule.matched));
  if (matched.length === 0) return { kind: 'unmet', reason: 'No rule matched.' };
  if (quote.length < shortestQuote)
    return { kind: 'unmet', reason: 'Nothing shows an intent to implement it.' };
  if (!assessment.targetSettled) return { kind: 'unmet', reason: 'The target is not settled.' };
  if (assessment.designPending) return { kind: 'unmet', reason: 'A design decision is pending.' };
  return { kind: 'met', rules: matched };
}
