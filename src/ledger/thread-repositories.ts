// A chat's thread has no repository until Steward first acts there for one. From then on it has that one for good,
// so that nothing said of one repository is ever read for another.
import { repositoryOf, type RepositoryKey } from '../domain/repository.ts';
import type { ThreadId } from '../domain/thread.ts';
import { widestPolicy } from '../policy/widest-policy.ts';
import type { Db } from './database.ts';
import { policyFor, policyInForce, type PolicyVersion } from './policies.ts';
import type { Tx } from './transaction.ts';

export async function threadRepository(db: Db, thread: ThreadId): Promise<RepositoryKey | undefined> {
  const known = repositoryOf(thread);
  if (known) return known;
  const settled = db.selectFrom('triggers').select('repository').where('thread', '=', thread);
  const row = await settled.where('repository', 'is not', null).limit(1).executeTakeFirst();
  return row?.repository ?? undefined;
}

/** Does nothing to a thread that has a repository. It must have a trigger. */
export async function settleThread({ db }: Tx, thread: ThreadId, repository: RepositoryKey): Promise<void> {
  if (await threadRepository(db, thread)) return;
  await db.updateTable('triggers').set({ repository }).where('thread', '=', thread).execute();
  const pending = db.updateTable('evals').set({ repository }).where('state', '=', 'pending');
  await pending.where('thread', '=', thread).execute();
}

/** Its repository's, or the widest while it has none. */
export async function policyOnThread(db: Db, thread: ThreadId): Promise<PolicyVersion> {
  const repository = await threadRepository(db, thread);
  if (repository) return policyFor(db, repository);
  const version = await policyInForce(db);
  return { ...version, policy: widestPolicy(version.policy) };
}
