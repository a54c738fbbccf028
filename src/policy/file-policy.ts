import {
  type ForgeName,
  forgeOf,
  overrideFor,
  type Repository,
  type RepositorySelector,
} from '../domain/repository.ts';
import type { Policy } from './policy.ts';

/** All the policy of one settings file, which has one version. An entry may start with its forge: `github:alice`. */
export interface FilePolicy extends Policy {
  /** Narrowest first, and each one whole. Absent if no repository has a policy of its own. */
  readonly repositories?: readonly (RepositorySelector & { readonly policy: Policy })[];
}

/** What holds in one repository or, given none, in a chat. */
export function policyIn(
  { repositories = [], ...common }: FilePolicy,
  repository: Pick<Repository, 'forge' | 'name' | 'formerNames'> | undefined,
): Policy {
  if (!repository) return common;
  return policyOn(repository.forge, overrideFor(repositories, repository)?.policy ?? common);
}

/** A policy as one forge reads it: without the other forge's people and bots, and with its own by their bare names. */
function policyOn(forge: ForgeName, policy: Policy): Policy {
  function own(entry: string): string[] {
    const named = entry.includes(':') ? forgeOf(entry) : undefined;
    if (!named) return [entry];
    return named === forge ? [entry.slice(forge.length + 1)] : [];
  }
  return { ...policy, allow: policy.allow.flatMap(own), bots: policy.bots.flatMap(own) };
}

/** The logins that any repository of a forge allows. */
export function loginsOn(forge: ForgeName, file: FilePolicy): string[] {
  const overrides = (file.repositories ?? []).filter((override) => override.forge === forge);
  const entries = [file, ...overrides.map(({ policy }) => policy)].flatMap(
    (policy) => policyOn(forge, policy).allow,
  );
  return [...new Set(entries)].filter((entry) => !entry.includes(':'));
}
