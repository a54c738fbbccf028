import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import type { Repository } from '../../domain/repository.ts';
import { sourceOf } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import { policyHistory } from '../../ledger/policies.ts';
import { chatNames } from '../../platforms/conventions.ts';
import { type FilePolicy, policyIn } from '../../policy/file-policy.ts';
import type { Policy } from '../../policy/policy.ts';
import { type Page, paged, type PageRequest } from './paging.ts';

export interface PolicyView {
  readonly version: string;
  readonly at: string;
  /** The keys of `policy` that differ from the version before. Empty for the first. */
  readonly changed: string[];
  readonly policy: FilePolicy;
}

/** The whole file's or, given a repository, what held there. */
export function policyVersions(
  db: Db,
  page: PageRequest,
  repository?: Repository,
): Promise<Page<PolicyView>> {
  const read = async (before: number, limit: number): Promise<(PolicyView & { position: number })[]> => {
    // `paged` reads one row more than it shows, so each row shown has its predecessor here.
    const rows = (await policyHistory(db, limit, before)).map((row) =>
      repository ? { ...row, policy: policyIn(row.policy, repository) } : row,
    );
    return rows.map(({ seq, version, at, policy }, index) => ({
      position: seq,
      version,
      at: isoTime(at),
      changed: changedKeys(rows[index + 1]?.policy ?? policy, policy),
      policy,
    }));
  };
  return paged(page, read, ({ position, ...view }) => view);
}

/** In the settings file's own form, which `policy try` reads. */
export function policyAsSettings({ repositories, ...common }: FilePolicy): string {
  const own = repositories?.map(
    ({ forge, pattern, policy }) => [`${forge}:${pattern}`, asWritten(policy)] as const,
  );
  const file = { ...asWritten(common), repositories: own && Object.fromEntries(own) };
  return stringify(file, { aliasDuplicateObjects: false }).trimEnd();
}

function asWritten(policy: Policy): object {
  const { issues, pullRequests, comments, ...others } = policy.admission.messages;
  const chats = chatNames.flatMap((name) => {
    const rows = Object.entries(others).flatMap(([scope, row]) =>
      sourceOf(scope) === name ? [[scope.slice(name.length + 1), row] as const] : [],
    );
    return rows.length > 0 ? [[name, Object.fromEntries(rows)] as const] : [];
  });
  const admission = { issues, pullRequests, comments, ...Object.fromEntries(chats), ci: policy.admission.ci };
  return { policy: { ...policy, admission } };
}

export function changedKeys(before: FilePolicy, after: FilePolicy): string[] {
  const earlier = new Map(Object.entries(before));
  return Object.entries({ ...after, repositories: after.repositories }).flatMap(([key, value]) =>
    isDeepStrictEqual(earlier.get(key), value) ? [] : [key],
  );
}
