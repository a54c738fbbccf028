import type { Person, Standing } from '../../domain/person.ts';
import { sourceName as github } from '../../platforms/github/references.ts';
import { sourceName as operator } from '../../platforms/operator/messages.ts';
import { machineStanding } from '../../policy/gate.ts';
import type { Policy } from '../../policy/policy.ts';

/** The standing that was recorded for a sender, and the policy that gave it. */
export interface Recorded {
  readonly standing: Standing | null;
  readonly policy: Policy | undefined;
}

/** The teams and permissions on an allow list, whose members only GitHub knows. */
export const groupsOf = ({ allow }: Policy): string[] =>
  allow.filter((entry) => /^(team|permission):/.test(entry));

/** A sender's standing under a policy, from the record alone. Nothing where only their source could tell. */
export function standingUnder(policy: Policy, sender: Person, then: Recorded): Standing | undefined {
  if (sender.kind !== 'person') return machineStanding(sender, policy);
  if (sender.source === operator) return 'allowed';
  if (sender.source !== github) {
    return then.policy?.allow.join() === policy.allow.join() ? (then.standing ?? undefined) : undefined;
  }
  const login = sender.login.toLowerCase();
  if (policy.allow.includes(login)) return 'allowed';
  const groups = groupsOf(policy);
  if (groups.length === 0) return 'outsider';
  if (!then.policy || then.policy.allow.includes(login)) return undefined;
  const earlier = groupsOf(then.policy);
  if (then.standing === 'allowed' && earlier.every((group) => groups.includes(group))) return 'allowed';
  if (then.standing === 'outsider' && groups.every((group) => earlier.includes(group))) return 'outsider';
  return undefined;
}
