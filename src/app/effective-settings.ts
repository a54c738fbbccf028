import { parseRepositoryFile, type RepositoryFile, withRepositoryFile } from '../config/repository-file.ts';
import { type Conventions, defaultConventions } from '../domain/conventions.ts';
import { FaultyRepositoryFile } from '../domain/repository-file.ts';
import type { WorkspaceSettings } from '../domain/workspace.ts';
import type { StoredRepositoryFile } from '../git/repository-file.ts';
import type { PolicyVersion } from '../ledger/policies.ts';
import type { RepositoryContext } from './context.ts';

/** What work on a repository goes by. `version` is that of the operator's policy. */
export interface EffectiveSettings extends PolicyVersion {
  readonly workspace: WorkspaceSettings;
  readonly conventions: Conventions;
  /** The default branch's commit, if it has a `.steward.yaml`. */
  readonly fileCommit?: string;
}

/** The mirror gives the same object until the default branch moves. A promise keeps a fault too. */
const parsed = new WeakMap<StoredRepositoryFile, Promise<RepositoryFile>>();

/**
 * The operator's settings, then the repository's own file as of the mirror's last fetch. It fetches nothing, so ask
 * after the step that does. Throws `FaultyRepositoryFile`.
 */
export async function effectiveSettings(repo: RepositoryContext): Promise<EffectiveSettings> {
  return combined(repo, await repo.mirror.repositoryFile());
}

/** For a step between two that a faulty file stops. The operator's settings alone then stand in. */
export function settingsMeanwhile(repo: RepositoryContext): Promise<EffectiveSettings> {
  return effectiveSettings(repo).catch((error: unknown) => {
    if (error instanceof FaultyRepositoryFile) return combined(repo, undefined);
    throw error;
  });
}

async function combined(
  repo: RepositoryContext,
  stored: StoredRepositoryFile | undefined,
): Promise<EffectiveSettings> {
  const inForce = await repo.policy(repo.ledger.db);
  const { workspace, conventions = {} } = repo;
  let settings = { workspace, conventions, limits: inForce.policy.limits };
  if (stored) {
    const file =
      parsed.get(stored) ??
      Promise.resolve().then(() => parseRepositoryFile(stored, repo.forge.requestLabel));
    parsed.set(stored, file);
    settings = withRepositoryFile(settings, await file);
  }
  return {
    ...inForce,
    policy: { ...inForce.policy, limits: settings.limits },
    workspace: settings.workspace,
    conventions: { ...defaultConventions, ...settings.conventions },
    ...(stored && { fileCommit: stored.commit }),
  };
}
