import type { CommitSigner, Remote, RemoteUse } from '../platforms/forge.ts';
import type { Git } from './git.ts';
import type { Origin } from './origin.ts';
import type { Seal } from './seal.ts';
import type { SeenTips } from './seen-tips.ts';

export interface MirrorOptions extends Seal {
  readonly dir: string;
  readonly remote: (use: RemoteUse) => Promise<Remote>;
  /** Values that no commit may show. The remote's current token always counts as one. */
  readonly secrets: readonly string[];
  /** Set if the forge is to remake and sign the commits before they are pushed. */
  readonly signCommit?: CommitSigner;
  /** The most that one hand-in may take. 100 MiB by default. */
  readonly maxBundleBytes?: number;
}

/** What each of a mirror's jobs works with. */
export interface MirrorParts {
  readonly git: Git;
  readonly origin: Origin;
  readonly seen: SeenTips;
  readonly options: MirrorOptions;
}

export function secretsToScanFor({ options, origin }: MirrorParts): string[] {
  return [...options.secrets, origin.token].filter(Boolean);
}
