import { createHash } from 'node:crypto';
import { forgeOf, type RepositoryKey } from '../domain/repository.ts';
import { type FilePolicy, policyIn } from '../policy/file-policy.ts';
import type { Policy } from '../policy/policy.ts';
import type { Db } from './database.ts';
import { findRepository } from './repositories.ts';
import type { Tx } from './transaction.ts';

export interface PolicyVersion {
  readonly version: string;
  readonly policy: Policy;
  readonly at: number;
}

export interface FilePolicyVersion extends PolicyVersion {
  readonly policy: FilePolicy;
}

/** Newest first. */
export async function policyHistory(
  db: Db,
  limit: number,
  before = Number.MAX_SAFE_INTEGER,
): Promise<(FilePolicyVersion & { seq: number })[]> {
  const policies = db.selectFrom('policies').selectAll().where('seq', '<', before);
  const rows = await policies.orderBy('seq', 'desc').limit(limit).execute();
  return rows.map(({ body, ...row }) => ({ ...row, policy: body }));
}

/** The whole file's. To judge anything, use `policyFor`. */
export async function policyInForce(db: Db): Promise<FilePolicyVersion> {
  const [newest] = await policyHistory(db, 1);
  if (!newest) throw new Error('The ledger has no policy yet. Run `steward start` once.');
  return newest;
}

/** The policy in force in a repository or, given none, in a chat. */
export async function policyFor(db: Db, key: RepositoryKey | undefined): Promise<PolicyVersion> {
  const { policy, version, at } = await policyInForce(db);
  return { policy: await readThrough(db, policy, key), version, at };
}

/** What any file's policy would be in a repository. */
export async function readThrough(
  db: Db,
  policy: FilePolicy,
  key: RepositoryKey | undefined,
): Promise<Policy> {
  const forge = key && forgeOf(key);
  // Only an override needs the name.
  const named = key && policy.repositories ? await findRepository(db, key) : undefined;
  const repository = named ?? (forge ? { forge, name: '', formerNames: [] } : undefined);
  return policyIn(policy, repository);
}

/** A version is its number and its content's hash, so going back to an earlier policy is a new version too. */
export async function addPolicy({ db, now }: Tx, policy: FilePolicy): Promise<string> {
  const body = JSON.stringify(policy);
  const last = await db
    .selectFrom('policies')
    .select('seq')
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst();
  const version = `v${(last?.seq ?? 0) + 1}-${createHash('sha256').update(body).digest('hex').slice(0, 8)}`;
  await db.insertInto('policies').values({ version, body, at: now }).execute();
  return version;
}
