import type { Strength } from '../domain/mandate.ts';
import { enabledRules } from './gate.ts';
import type { Policy } from './policy.ts';

/** What the router gives a thread by itself, with no ticket. */
export interface Triage {
  readonly labels: readonly string[];
  /** URLs, once the host has found the threads. */
  readonly duplicates: readonly string[];
  readonly question?: string;
}

export interface TriageProposal extends Partial<Triage> {
  readonly rule?: string;
}

/** Unasked, only the opening of an issue is triaged, so a thread is never asked a second question. */
export function mayTriage(strength: Strength, opensIssue: boolean, { labels = [] }: Policy): boolean {
  return strength === 'inferred' ? opensIssue : labels.length > 0;
}

export function ruleOnTriage(
  { rule, labels = [], duplicates = [], question }: TriageProposal,
  strength: Strength,
  policy: Policy,
): Triage | { refusal: string } {
  if (labels.length === 0 && duplicates.length === 0 && question === undefined)
    return { refusal: '`triage` needs `labels`, `duplicates` or a `question`. With none, ignore.' };
  const rules = enabledRules(policy).map(({ id }) => id);
  if (strength === 'inferred' && !rules.some((id) => id === rule))
    return { refusal: `Nobody asked for this, so name the \`rule\` that calls for it: ${rules.join(', ')}.` };
  return { labels, duplicates, question };
}

export function describeTriage({ labels, duplicates, question }: Triage): string {
  return [
    labels.length > 0 && `Labels: ${labels.join(', ')}.`,
    duplicates.length > 0 && `Likely duplicates: ${duplicates.join(', ')}.`,
    question !== undefined && `Question: ${question}`,
  ]
    .filter(Boolean)
    .join(' ');
}
