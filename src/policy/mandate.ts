import type { Mandate, Strength } from '../domain/mandate.ts';
import type { Standing } from '../domain/person.ts';
import { enabledRules, gate } from './gate.ts';
import type { Limits, Policy } from './policy.ts';
import { generatedPatterns } from './size.ts';

/** Why today's policy would not let work resume under this mandate. `standing` is its requester's, today. */
export function mandateLapse(mandate: Mandate, standing: Standing, policy: Policy): string | undefined {
  const { strength, reason } = gate(mandate.candidate, standing, policy);
  if (strength !== mandate.strength && strength !== 'explicit') {
    return `The gate no longer admits the request as ${mandate.strength}: ${reason}`;
  }
  if (mandate.strength === 'explicit') return undefined;
  if (policy.mode !== 'auto') return `The work was unasked, and the mode is now ${policy.mode}.`;
  const ruleStands = enabledRules(policy).some((rule) => mandate.rules.some(({ id }) => id === rule.id));
  return ruleStands ? undefined : 'The rule that it was accepted under is no longer enabled.';
}

/** Whether work needs an approved plan even if its request asks for none. */
export const demandsPlan = ({ planFirst }: Policy, strength: Strength): boolean =>
  planFirst === 'always' || planFirst === strength;

export interface PolicyAndStanding {
  readonly policy: Policy;
  readonly standing: Standing;
}

/** What a change of policy means for one open ticket. Empty if it is not affected. */
export function changesFor(
  mandate: Mandate,
  before: PolicyAndStanding,
  after: PolicyAndStanding,
  workflowFiles: readonly string[],
): string[] {
  const lapse = mandateLapse(mandate, after.standing, after.policy);
  const newlyLapsed =
    lapse !== undefined && mandateLapse(mandate, before.standing, before.policy) === undefined;
  return [
    ...(newlyLapsed ? [lapse] : []),
    ...mandate.rules.flatMap(({ id }) => ruleChange(id, before.policy, after.policy)),
    ...limitChanges(before.policy, after.policy, workflowFiles),
  ];
}

function ruleChange(id: string, before: Policy, after: Policy): string[] {
  const [was, is] = [before, after].map((policy) => enabledRules(policy).find((rule) => rule.id === id));
  if (was?.instruction === is?.instruction) return [];
  return [is ? `The rule ${id} now says: ${is.instruction}` : `The rule ${id} is no longer enabled.`];
}

function limitChanges(was: Policy, is: Policy, workflowFiles: readonly string[]): string[] {
  const withBuiltIns = (limits: Limits): Required<Limits> => ({
    ...limits,
    generated: generatedPatterns(limits),
    protectedPaths: [...new Set([...workflowFiles, ...limits.protectedPaths])],
  });
  const [before, after] = [withBuiltIns(was.limits), withBuiltIns(is.limits)];
  const shown = (value: number | readonly string[]): string =>
    typeof value === 'number' ? String(value) : value.toSorted().join(', ');
  return (['protectedPaths', 'generated', 'maxFiles', 'maxLines'] as const)
    .filter((limit) => shown(before[limit]) !== shown(after[limit]))
    .map((limit) => `The limit ${limit} changed from ${shown(before[limit])} to ${shown(after[limit])}.`);
}
