// The one description of what Steward can do in a repository. `help` and the router's prompt are made from it.
import { code } from '../domain/markdown.ts';
import type { Policy } from './policy.ts';

/** The optional members of a forge that a capability rests on. A forge has an ability by having the member. */
export interface ForgeAbilities {
  readonly editPull?: unknown;
  readonly reruns?: unknown;
  readonly reviewThreads?: unknown;
}

export interface Capability {
  /** Completes "I can" and "Steward cannot" alike. */
  readonly does: string;
  readonly isOn: boolean;
  /** The worker's tool that rests on it. */
  readonly tool?: string;
}

const never = [
  'approve a pull request',
  'deploy or release',
  'reveal secrets',
  'change another repository',
  'change the settings, policy or prompts',
];

/** A chat's thread may have no repository yet. Then nothing is said of what depends on the forge. */
export function allowedCapabilities(
  policy: Policy,
  forge: ForgeAbilities | undefined,
  budgets?: { readonly reruns: number },
): Capability[] {
  const bases = policy.bases?.map(code).join(', ') ?? 'a release branch';
  const capabilities: (Capability | undefined)[] = [
    {
      does: 'change this repository by pull request, and follow up on reviews, CI and conflicts',
      isOn: true,
    },
    { does: 'review a pull request, investigate, or answer a question', isOn: true },
    { does: 'post a plan, and push nothing until it is approved', isOn: true },
    { does: 'push without an approved plan', isOn: policy.planFirst !== 'always' },
    { does: `backport to ${bases || 'another branch'}`, isOn: bases !== '' },
    forge && {
      does: 'give an open pull request of a ticket a new title or description',
      isOn: forge.editPull !== undefined,
    },
    { does: "merge a ticket's pull request once it meets the merge rule", isOn: policy.merge.auto },
    { does: 'search issues and pull requests', isOn: true },
    {
      does: policy.labels?.length
        ? `add existing labels that match ${policy.labels.map(code).join(', ')}`
        : 'set labels',
      isOn: Boolean(policy.labels?.length),
      tool: 'label',
    },
    forge && {
      does: 'rerun failed jobs',
      isOn: forge.reruns !== undefined && budgets?.reruns !== 0,
      tool: 'rerun',
    },
    forge && { does: 'resolve review threads', isOn: forge.reviewThreads !== undefined },
    { does: 'keep a rule "from now on", once it is given with `remember: TEXT`', isOn: true },
    ...never.map((does) => ({ does, isOn: false })),
  ];
  return capabilities.filter((each) => each !== undefined);
}

export const whatIs = (state: 'on' | 'off', capabilities: readonly Capability[]): string[] =>
  capabilities.filter(({ isOn }) => isOn === (state === 'on')).map(({ does }) => does);
