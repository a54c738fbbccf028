import type { Strength } from '../domain/mandate.ts';
import { enabledRules } from './gate.ts';
import { expandAlternatives, globFault, mostAlternatives } from './globs.ts';
import type { Policy, Rule } from './policy.ts';
import { describeTriage, ruleOnTriage, type Triage, type TriageProposal } from './triage.ts';

/** What the router says. */
export interface Proposal {
  readonly decision: 'accept' | 'ignore' | 'answer' | 'stop' | 'attach' | 'extend' | 'triage';
  readonly reason: string;
  readonly title?: string;
  readonly scope?: string;
  readonly acknowledgement?: string;
  readonly paths?: readonly string[];
  readonly merge?: boolean;
  readonly planFirst?: boolean;
  readonly base?: string;
  readonly ticket?: string;
  /** Only of a message from a chat. */
  readonly repository?: string;
  readonly reply?: string;
  readonly triage?: TriageProposal;
  readonly assessment?: Assessment;
}

/** What the host makes of it. */
export type Decision = { readonly reason: string; readonly assessment?: Assessment } & (
  | { readonly kind: 'accept'; readonly grant: Grant }
  | { readonly kind: 'extend'; readonly ticket: string; readonly grant: Grant }
  | { readonly kind: 'stop' | 'attach'; readonly ticket: string }
  | { readonly kind: 'answer'; readonly reply: string }
  | { readonly kind: 'triage'; readonly triage: Triage }
  | { readonly kind: 'ignore'; readonly reply?: string; readonly wouldAccept?: boolean }
);

export interface Grant {
  readonly title: string;
  readonly scope: string;
  readonly acknowledgement: string;
  /** This, `merge` and `planFirst` are absent when the router did not say. An extension then keeps the ticket's. */
  readonly paths?: readonly string[];
  readonly merge?: boolean;
  readonly planFirst?: boolean;
  readonly base?: string;
  readonly rules: readonly Rule[];
}

export interface Situation {
  readonly strength: Strength;
  /** A ticket holds the message, and the router only checks whether it calls the work off. */
  readonly held: boolean;
  readonly offersTriage?: boolean;
  readonly policy: Policy;
  /** The texts that evidence may be quoted from. */
  readonly said: readonly string[];
  /** Those that this thread carries or this message names. */
  readonly tickets: readonly TicketInView[];
}

export interface TicketInView {
  readonly id: string;
  readonly open: boolean;
  /** Stopped or revoked. */
  readonly withdrawn: boolean;
  /** Why today's policy would not let it resume under its mandate. */
  readonly lapse?: string;
  readonly returnedThis: boolean;
}

type Ruling = { readonly decision: Decision } | { readonly refusal: string };

/** The strength bounds the decision, whatever the model says. */
export function permittedDecisions({
  strength,
  held,
  offersTriage,
}: Pick<Situation, 'strength' | 'held' | 'offersTriage'>): Proposal['decision'][] {
  const triage = offersTriage ? (['triage'] as const) : [];
  if (strength === 'inferred') return held ? ['ignore'] : ['accept', 'ignore', ...triage];
  return held ? ['stop', 'ignore'] : ['accept', 'answer', 'ignore', 'stop', 'attach', 'extend', ...triage];
}

export const onlyPermitted = (permitted: readonly Proposal['decision'][]): string =>
  `For this message you may only decide: ${permitted.join(', ')}.`;

export function ruleOn(proposal: Proposal, situation: Situation): Ruling {
  const { decision: kind, reason, reply, assessment } = proposal;
  const permitted = permittedDecisions(situation);
  if (!permitted.includes(kind)) return { refusal: onlyPermitted(permitted) };
  switch (kind) {
    case 'ignore': {
      const mayReply = situation.strength === 'explicit' && !situation.held;
      return { decision: { kind, reason, assessment, reply: mayReply ? reply : undefined } };
    }
    case 'answer':
      return reply === undefined
        ? { refusal: 'An answer needs `reply`.' }
        : { decision: { kind, reason, reply } };
    case 'triage':
      return triageUnderMode(proposal, situation);
    case 'accept':
      return ruleOnAccept(proposal, situation);
    case 'stop':
    case 'attach':
    case 'extend':
      return ruleOnTicket(kind, proposal, situation);
  }
}

function triageUnderMode(
  { reason, triage: proposed = {} }: Proposal,
  { strength, policy }: Situation,
): Ruling {
  const triage = ruleOnTriage(proposed, strength, policy);
  if ('refusal' in triage) return triage;
  if (strength === 'explicit' || policy.mode === 'auto')
    return { decision: { kind: 'triage', reason, triage } };
  return { decision: { kind: 'ignore', reason: `${describeTriage(triage)} ${reason}`, wouldAccept: true } };
}

function ruleOnAccept(proposal: Proposal, { strength, policy, said }: Situation): Ruling {
  const { reason, assessment } = proposal;
  const grant = proposedGrant(proposal);
  if ('refusal' in grant) return grant;
  if (strength === 'explicit') return { decision: { kind: 'accept', reason, grant } };

  if (!assessment) return { refusal: 'Nobody asked you for this, so an accept needs an `assessment`.' };
  const finding = assess(assessment, enabledRules(policy), said);
  if (finding.kind === 'malformed') return { refusal: finding.reason };
  if (finding.kind !== 'met') return { decision: { kind: 'ignore', reason: finding.reason, assessment } };
  if (policy.mode !== 'auto') return { decision: { kind: 'ignore', reason, assessment, wouldAccept: true } };
  return { decision: { kind: 'accept', reason, assessment, grant: { ...grant, rules: finding.rules } } };
}

function ruleOnTicket(
  kind: 'stop' | 'attach' | 'extend',
  proposal: Proposal,
  { tickets }: Situation,
): Ruling {
  const { reason } = proposal;
  const target = tickets.find(({ id }) => id === proposal.ticket?.toUpperCase());
  if (!target) {
    const ids = tickets.map(({ id }) => id).join(', ') || 'there is none';
    return { refusal: `\`ticket\` must be one that this thread carries or this message names: ${ids}.` };
  }
  const ticket = target.id;
  if (kind === 'stop') {
    return target.open
      ? { decision: { kind, reason, ticket } }
      : { refusal: `${ticket} has ended. Ignore or answer.` };
  }
  if (target.withdrawn)
    return { refusal: `${ticket}'s mandate was withdrawn. Accept new work as a new ticket.` };
  if (kind === 'extend') {
    const grant = proposedGrant(proposal);
    return 'refusal' in grant ? grant : { decision: { kind, reason, ticket, grant } };
  }
  if (target.returnedThis)
    return { refusal: `${ticket} returned this message. Extend it, accept, or ignore.` };
  if (!target.open && target.lapse)
    return { refusal: `${ticket} cannot resume. ${target.lapse} Extend it, or accept.` };
  return { decision: { kind, reason, ticket } };
}

function proposedGrant(proposal: Proposal): Grant | { refusal: string } {
  const { title, scope, acknowledgement, paths, merge, planFirst, base } = proposal;
  if (title === undefined || scope === undefined || acknowledgement === undefined) {
    return { refusal: 'This decision needs `title`, `scope` and `acknowledgement`.' };
  }
  if (paths?.some((path) => path.startsWith('!') || path.split('/').includes('..'))) {
    return { refusal: '`paths` are globs from the root of the repository, without `!` or `..`.' };
  }
  const fault = paths?.map(globFault).find(Boolean);
  if (fault) return { refusal: `One of \`paths\` ${fault}. Give simpler globs.` };
  if (paths && paths.flatMap((path) => expandAlternatives(path) ?? []).length > mostAlternatives) {
    return { refusal: `\`paths\` stand for more than ${mostAlternatives} globs. Name their directories.` };
  }
  return {
    title,
    scope,
    acknowledgement,
    paths,
    merge,
    ...(planFirst !== undefined && { planFirst }),
    ...(base !== undefined && { base }),
    rules: [],
  };
}

/** The router's case for taking on work that nobody asked Steward for. */
export interface Assessment {
  readonly rules: readonly { readonly id: string; readonly matched: boolean; readonly reason: string }[];
  readonly evidence: string;
  readonly targetSettled: boolean;
  readonly designPending: boolean;
}

type AssessmentResult =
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
