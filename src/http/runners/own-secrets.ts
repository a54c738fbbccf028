import path from 'node:path';
import type { Readable } from 'node:stream';
import type { ControlApi, TurnId } from '../../runner/control-api.ts';
import type { Sandbox } from '../../runner/sandbox/index.ts';
import { ConfinedGit, type Script } from '../../runner/workspace/confined-git.ts';
import { directoriesIn } from '../../runner/workspace/directories.ts';
import { readLfsObject } from '../../runner/workspace/lfs.ts';

/** Characters that are searched again with the next piece. No key is longer. */
const OVERLAP = 16_384;

const newObjects = {
  purpose: 'search the new commits',
  steps: ['git rev-list --objects --no-object-names HEAD --not --remotes=origin -- | git cat-file --batch'],
};

export interface OwnSecretsOptions {
  readonly sandbox: Sandbox;
  readonly ticketsDir: string;
  readonly redact: (text: string) => string;
}

/** The service does not know a runner's model key, so the runner searches for it before it hands commits in. */
export function withSecretScan(
  control: ControlApi,
  { sandbox, ticketsDir, redact }: OwnSecretsOptions,
): ControlApi {
  async function holdsSecret(objects: Readable): Promise<boolean> {
    let window = '';
    let found = false;
    for await (const piece of objects.setEncoding('utf8')) {
      window = window.slice(-OVERLAP) + String(piece);
      found ||= redact(window) !== window;
    }
    return found;
  }

  async function refuseSecrets({ ticket }: TurnId, printing: Script): Promise<void> {
    const git = new ConfinedGit(sandbox, directoriesIn(path.join(ticketsDir, ticket)).repo);
    if (!(await git.stream(printing, holdsSecret))) return;
    throw new Error(
      "A new commit holds one of this machine's secrets, in a file, a name or its message. " +
        'Rewrite your commits so that none of them ever had it, then report again.',
    );
  }

  return {
    ...control,
    async handIn(turn, commit, bundle) {
      if (bundle) await refuseSecrets(turn, newObjects);
      return control.handIn(turn, commit, bundle);
    },
    async handInLfs(turn, pointer, content) {
      await refuseSecrets(turn, readLfsObject(pointer));
      return control.handInLfs(turn, pointer, content);
    },
  };
}
