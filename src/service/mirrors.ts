import path from 'node:path';
import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import { mirrorPath, statePaths } from '../config/state-paths.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import { checkGit, type Mirror, openMirror } from '../git/mirror.ts';
import type { Forge } from '../platforms/forge.ts';

export interface Mirrors {
  /** It touches no disk until it is used. Give the forge again whenever that is opened anew. */
  of(key: RepositoryKey, forge: Forge): Mirror;
  close(): void;
}

/** One mirror for each repository, so that none can serve another's commits. Fails if git or the signing key would. */
export async function openMirrors(
  { stateDir, signing }: Pick<Settings, 'stateDir' | 'signing'>,
  secrets: Pick<Secrets, 'known'>,
): Promise<Mirrors> {
  const paths = statePaths(stateDir);
  const ownKey = signing?.format === 'github' ? undefined : signing;
  await checkGit(path.join(paths.mirrors, 'trial.git'), ownKey);
  const opened = new Map<RepositoryKey, { forge: Forge; readonly mirror: Mirror }>();

  function open(key: RepositoryKey, forge: Forge): Mirror {
    const current = (): Forge => opened.get(key)?.forge ?? forge;
    const signCommit = signing?.format === 'github' ? forge.signCommit : undefined;
    return openMirror({
      dir: mirrorPath(stateDir, key),
      remote: (use) => current().remote(use),
      secrets: secrets.known,
      committer: forge.committer,
      defuse: (message) => forge.safeCommitMessage(message, current().repository),
      signing: ownKey,
      signCommit: signCommit && ((draft, permit) => (current().signCommit ?? signCommit)(draft, permit)),
    });
  }

  return {
    of(key, forge) {
      const mirror = opened.get(key)?.mirror ?? open(key, forge);
      opened.set(key, { forge, mirror });
      return mirror;
    },
    close() {
      for (const { mirror } of opened.values()) mirror.close();
    },
  };
}
