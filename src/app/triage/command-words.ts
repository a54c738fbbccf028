// What Steward says about its commands. `recognise` in domain/reply-templates.ts knows how each of these starts.
import { code } from '../../domain/markdown.ts';
import { bullets, paragraphs } from '../../domain/reply-templates.ts';
import type { Command } from '../../intake/commands.ts';
import { type Capability, whatIs } from '../../policy/capabilities.ts';
import type { Policy } from '../../policy/policy.ts';

const commands: Record<Command['name'] | 'remember: TEXT' | 'memories' | 'forget M-3', string> = {
  status: "says where this thread's tickets stand",
  approve: "approves the plan, or the commit's size, that a ticket waits with",
  retry: 'runs a blocked, failed or idle ticket again',
  stop: 'ends a ticket for good',
  'remember: TEXT': 'keeps a note, which I follow in all later work in this repository',
  memories: 'lists the notes',
  'forget M-3': 'removes one',
  help: 'says this',
};

/** Whoever the policy lets ask may give these. The others are for people on the allow list. */
export const isOpenToAll = (name: string): boolean => name === 'status' || name === 'help';

const written = (handle: string | undefined, ...words: (string | undefined)[]): string =>
  code([handle && `@${handle}`, ...words].filter(Boolean).join(' '));

export interface HelpFacts {
  readonly handle: string | undefined;
  readonly isAllowed: boolean;
  /** Whether the policy takes this person's requests here. */
  readonly mayAsk: boolean;
  readonly policy: Policy;
  readonly capabilities: readonly Capability[];
}

const planRules = {
  asked: 'Ask for a plan first if you want to approve one before anything is pushed.',
  inferred:
    'Work that nobody asked me for starts with a plan. Ask for a plan first to have one for yours too.',
  always: 'Every change starts with a plan, which someone on my allow list must approve.',
};

export function help({ handle, isAllowed, mayAsk, policy, capabilities }: HelpFacts): string {
  const open = Object.entries(commands).filter(([name]) => isAllowed || isOpenToAll(name));
  const asking = [
    'Mention me and say what you want. I can:',
    bullets(whatIs('on', capabilities)),
    'I cannot:',
    bullets(whatIs('off', capabilities)),
    planRules[policy.planFirst ?? 'asked'],
  ];
  return paragraphs(
    'Here is what you can ask of me.',
    ...(mayAsk
      ? asking
      : ["I read what you write about this thread's ticket, but take no new work from you."]),
    'These commands stand alone on the first line:',
    bullets(open.map(([name, does]) => `${written(handle, name)} ${does}`)),
    isAllowed
      ? ''
      : 'Only people on my allow list can approve, retry or stop a ticket by a command, or see and change my notes.',
  );
}

export function doubted({ name, ticket, doubt }: Command, handle: string | undefined): string {
  const exact = written(handle, name, ticket);
  if (doubt === 'negated')
    return `I did nothing${name === 'approve' ? ', so this approves nothing' : ''}. Tell me what you want instead.`;
  if (doubt === 'misspelt') return `I did nothing. Did you mean ${exact}? If so, write just that.`;
  const why = { quoted: 'is quoted', questioned: 'is a question', unaddressed: 'does not mention me' };
  return `I did nothing, since this ${why[doubt ?? 'quoted']}. Did you mean ${exact}? If so, write just that, as plain text.`;
}

export const notAllowed = ({ name }: { readonly name: string }): string =>
  `I did nothing, since only people on my allow list can give the command ${code(name)}.`;

export const ticketForgotten = (ticket: string): string =>
  `I did nothing, since ${ticket} was lost when my records were restored from a backup. Ask for the work again.`;
