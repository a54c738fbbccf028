import { settableLabels } from '../../policy/labels.ts';
import type { RepositoryContext } from '../context.ts';

/** The repository's labels that today's policy lets a model set. */
export async function labelsToSet(repo: RepositoryContext): Promise<string[]> {
  const { policy } = await repo.policy(repo.ledger.db);
  if (!policy.labels?.length) return [];
  return settableLabels(policy, await repo.forge.labels(), repo.forge.triggerLabel);
}
