// The commits that a mirror keeps for a ticket: those that its worker handed in, and those that control makes of them.
import type { Readable } from 'node:stream';
import type { BranchSpec } from '../domain/change.ts';
import type { Permit } from '../platforms/source.ts';
import { createBundle, receiveBundle } from './bundles.ts';
import { mergeBaseline } from './edits.ts';
import { HandInRefused } from './errors.ts';
import { signAtForge } from './forge-signature.ts';
import type { MirrorParts } from './mirror-parts.ts';
import { published } from './origin.ts';
import { commitId, knownCommits } from './repository.ts';
import { sealCommits, sealMerge } from './seal.ts';
import type { Sealed } from './transfer.ts';

const MAX_BUNDLE_BYTES = 100 * 2 ** 20;

interface HandedInCommit {
  readonly commit: string;
  readonly bundle: Readable | undefined;
  readonly signOff: boolean;
}

export type BaseMerge = { readonly commit: string } | 'contained' | 'conflict';

export async function takeIn(
  { git, seen, options }: MirrorParts,
  ticket: string,
  spec: BranchSpec,
  { commit, bundle, signOff }: HandedInCommit,
): Promise<Sealed> {
  const refs = ticketRefs(ticket);
  const tips = await seen.last(spec);
  if (bundle) await receiveBundle(git, bundle, options.maxBundleBytes ?? MAX_BUNDLE_BYTES);
  if ((await knownCommits(git, [commit])).length === 0) {
    throw new HandInRefused('HEAD is not among the commits that were handed in. Report again.');
  }
  // What was pushed once stays its author's, also when a person has removed it since.
  const pushed = [...published(tips), ...(await knownCommits(git, await seen.of(spec)))];
  const sealed = await sealCommits(git, { ...options, signOff }, { commit, published: pushed, refs });
  await git.run(['update-ref', `${refs}/commits/${sealed}`, sealed]);
  return {
    commit: sealed,
    bundle: sealed === commit ? undefined : await createBundle(git, [sealed], [commit]),
  };
}

export async function signedCopy(
  { git, origin, seen, options }: MirrorParts,
  ticket: string,
  spec: BranchSpec,
  commit: string,
  permit: Permit,
): Promise<string | undefined> {
  const { signCommit } = options;
  if (!signCommit) return undefined;
  const tips = await seen.last(spec);
  return await signAtForge(git, {
    commit: commitId(commit),
    published: published(tips),
    refs: ticketRefs(ticket),
    sign: (draft) => signCommit(draft, permit),
    fetch: (id) => origin.fetchCommit(id),
  });
}

export async function mergeBase(
  { git, seen, options }: MirrorParts,
  ticket: string,
  spec: BranchSpec,
  commit: string,
): Promise<BaseMerge> {
  const { base } = await seen.last(spec);
  if (await git.contains(commitId(commit), base)) return 'contained';
  const { tree, conflicts } = await mergeBaseline(git, [commit, base]);
  if (conflicts.length > 0) return 'conflict';
  const message = `Merge ${spec.base} into ${spec.branch}\n`;
  const merge = await sealMerge(git, options, { tree, parents: [commit, base], message });
  await git.run(['update-ref', `${ticketRefs(ticket)}/commits/${merge}`, merge]);
  return { commit: merge };
}

export function ticketRefs(ticket: string): string {
  if (!/^[\w-]+$/.test(ticket)) throw new Error(`${JSON.stringify(ticket)} is not a ticket id.`);
  return `refs/tickets/${ticket}`;
}
