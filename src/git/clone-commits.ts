// What a clone is sent to catch up with the remote.
import type { Readable } from 'node:stream';
import type { BranchSpec } from '../domain/change.ts';
import { createBundle } from './bundles.ts';
import { type CloneExtras, newestTags, otherBranches, tagsWithin } from './clone-refs.ts';
import type { Git } from './git.ts';
import type { MirrorParts } from './mirror-parts.ts';
import { published } from './origin.ts';
import { knownCommits } from './repository.ts';
import { neverPushed, type RemoteState } from './seen-tips.ts';
import type { Commits } from './transfer.ts';

/** They travel to a runner in an HTTP header. */
const MAX_REMOVED_SENT = 200;

interface CloneState {
  readonly have: readonly string[];
  readonly handedIn: string | undefined;
  readonly extras: CloneExtras | undefined;
}

export async function commitsForClone(
  parts: MirrorParts,
  spec: BranchSpec,
  { have, handedIn, extras }: CloneState,
): Promise<Commits> {
  const { git, origin, seen, options } = parts;
  // What a new clone has is from its seed, and says nothing of this branch.
  const tips = await seen.fetch(spec, extras?.isNew ? [] : have);
  const others = extras ? otherBranches(origin, spec, extras) : {};
  await seen.noteOthers(spec, Object.values(others));
  await seen.noteTold(spec, tips.removed);
  const start = (await unpushed(git, handedIn, tips)) ?? tips.fork ?? tips.branch ?? tips.base;
  return {
    line: spec,
    branches: { [spec.base]: tips.base, ...(tips.branch && { [spec.branch]: tips.branch }) },
    others,
    defaultBranch: origin.defaultBranch ?? '',
    start,
    removed: tips.removed.slice(0, MAX_REMOVED_SENT),
    committer: options.committer,
    bundle: await lacking(
      parts,
      [...new Set([...published(tips), start, ...Object.values(others)])],
      have,
      extras,
    ),
  };
}

async function unpushed(
  git: Git,
  commit: string | undefined,
  remote: RemoteState,
): Promise<string | undefined> {
  const [kept] = await knownCommits(git, commit ? [commit] : []);
  return kept && (await neverPushed(git, kept, remote)).length > 0 ? kept : undefined;
}

async function lacking(
  { git, origin }: MirrorParts,
  tips: readonly string[],
  have: readonly string[],
  extras?: CloneExtras,
): Promise<Readable | undefined> {
  const all = extras ? newestTags(origin) : [];
  const owesAllTags = extras?.isNew === true && all.length > 0;
  if (!owesAllTags && tips.every((tip) => have.includes(tip))) return undefined;
  const known = await knownCommits(git, have);
  const tags = owesAllTags || all.length === 0 ? all : await tagsWithin(git, tips, known);
  return createBundle(git, tips, known, tags);
}
