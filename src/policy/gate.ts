import type { Candidate, Strength } from '../domain/mandate.ts';
import type { Person, Standing } from '../domain/person.ts';
import type { Trigger } from '../domain/trigger.ts';
import { defaultAdmission, type Policy, type Rule } from './policy.ts';

export interface Admittance {
  readonly strength: Strength | null;
  readonly reason: string;
}

/** A message that its holders have all returned counts, from an allowed person, as addressed to Steward. */
export function classifyCandidate(
  trigger: Trigger,
  standing: Standing,
  returned: boolean,
): Candidate | undefined {
  if (trigger.kind === 'ci' && trigger.onDefaultBranch && trigger.failures.length > 0) return { kind: 'ci' };
  if (trigger.kind !== 'message') return undefined;
  const addressed = trigger.addressee === 'steward' || (returned && standing === 'allowed');
  return { kind: 'message', scope: trigger.scope, addressed };
}

export function gate(candidate: Candidate, standing: Standing, policy: Policy): Admittance {
  const { cell, who } = tableCell(candidate, standing, policy);
  if (cell === 'explicit') return { strength: 'explicit', reason: `${who}.` };
  if (cell === 'ignore') return { strength: null, reason: `${who}, which the policy ignores.` };
  if (policy.mode === 'off') return { strength: null, reason: `${who}, and the mode is off.` };
  if (enabledRules(policy).length === 0) return { strength: null, reason: `${who}, and no rule is enabled.` };
  return { strength: 'inferred', reason: `${who}, so the rules decide.` };
}

function tableCell(
  candidate: Candidate,
  standing: Standing,
  { admission }: Policy,
): { cell: Strength | 'ignore'; who: string } {
  if (candidate.kind === 'ci') return { cell: admission.ci, who: 'CI failed on the default branch' };
  const row = admission.messages[candidate.scope] ?? defaultAdmission;
  switch (standing) {
    case 'allowed':
      return candidate.addressed
        ? { cell: 'explicit', who: 'An allowed person addressed Steward' }
        : { cell: row.allowedUnaddressed, who: 'An allowed person wrote without addressing Steward' };
    case 'outsider':
      return candidate.addressed
        ? { cell: row.othersAddressed, who: 'Someone who is not allowed addressed Steward' }
        : { cell: row.othersUnaddressed, who: 'Someone who is not allowed wrote without addressing Steward' };
    case 'bot':
      return { cell: 'inferred', who: 'A listed bot wrote' };
    case 'nobody':
      return { cell: 'ignore', who: 'An unlisted bot or a deleted account wrote' };
  }
}

export function enabledRules(policy: Policy): Rule[] {
  return policy.rules.filter((rule) => rule.enabled);
}

/** The standing of a sender who is not a person, which takes no look-up. `names` are those that it may be listed by. */
export function machineStanding(sender: Person, names: readonly string[], policy: Policy): Standing {
  return sender.kind === 'bot' && names.some((name) => policy.bots.includes(name)) ? 'bot' : 'nobody';
}
