import type { Person, Standing } from '../../domain/person.ts';
import { botNamesOf, conventionsOf, sourceConventions } from '../../platforms/conventions.ts';
import { sourceName as operator } from '../../platforms/operator/index.ts';
import { machineStanding } from '../../policy/gate.ts';
import type { Policy } from '../../policy/policy.ts';

/** The standing that was recorded for a sender, and the policy that gave it. */
export interface Recorded {
  readonly standing: Standing | null;
  readonly policy: Policy | undefined;
}

/** The entries of an allow list whose members only a source knows, such as teams. */
export const groupsOf = ({ allow }: Policy): string[] =>
  sourceConventions.flatMap((source) => source.groupsIn?.(allow) ?? []);

/** A sender's standing under a policy, from the record alone. Nothing where only their source could tell. */
export function standingUnder(policy: Policy, sender: Person, then: Recorded): Standing | undefined {
  if (sender.kind !== 'person') return machineStanding(sender, botNamesOf(sender), policy);
  if (sender.source === operator) return 'allowed';
  const source = conventionsOf(sender.source);
  if (!source?.groupsIn) {
    return then.policy?.allow.join() === policy.allow.join() ? (then.standing ?? undefined) : undefined;
  }
  const login = sender.login.toLowerCase();
  if (policy.allow.includes(login)) return 'allowed';
  const groups = source.groupsIn(policy.allow);
  if (groups.length === 0) return 'outsider';
  if (!then.policy || then.policy.allow.includes(login)) return undefined;
  const earlier = source.groupsIn(then.policy.allow);
  if (then.standing === 'allowed' && earlier.every((group) => groups.includes(group))) return 'allowed';
  if (then.standing === 'outsider' && groups.every((group) => earlier.includes(group))) return 'outsider';
  return undefined;
}

/** Whether the sender's source may have to be asked for their standing. */
export function needsLookup(policy: Policy, sender: Person): boolean {
  if (sender.kind !== 'person') return false;
  return groupsOf(policy).length > 0 || !standingUnder(policy, sender, { standing: null, policy: undefined });
}
