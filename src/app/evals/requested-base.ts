import { code } from '../../domain/markdown.ts';
import * as words from '../../domain/reply-templates.ts';
import type { RemoteNames } from '../../git/origin.ts';
import { allowedBases } from '../../policy/bases.ts';
import type { Proposal } from '../../policy/decision.ts';
import type { JudgedMessage } from './eval-context.ts';

const basesNamed = 10;

/**
 * Holds a proposal's base to the policy and the remote. A base that cannot be used turns the proposal into an answer
 * that names the cause: a router that was only refused might leave the base out, and the work would go elsewhere.
 */
export async function withBaseChecked(
  { base: written, ...proposal }: Proposal,
  { facts, defaultBranch, version, strength }: JudgedMessage,
  lookUp: () => Promise<RemoteNames>,
): Promise<Proposal | { readonly refusal: string }> {
  const { decision } = proposal;
  const base = written?.replace(/^(?:refs\/(?:heads|tags)\/|origin\/)/, '');
  if (base === undefined || !facts.permitted.includes(decision)) return proposal;
  if (decision === 'extend') {
    const { ticket } = facts.tickets.find(({ ticket }) => ticket.id === proposal.ticket?.toUpperCase()) ?? {};
    if (!ticket || ticket.line.base === base) return proposal;
    return {
      refusal: `${ticket.id} keeps its base, ${code(ticket.line.base)}. For another, \`accept\` a new ticket.`,
    };
  }
  if (decision !== 'accept') return proposal;

  const { pull } = facts.conversation.thread;
  const open = pull?.state === 'open' ? pull : undefined;
  const matches = allowedBases(version.policy);
  const isAllowed = (name: string): boolean => name === defaultBranch || matches(name);
  // Work on a pull request goes where that goes, whatever the policy lists.
  const isUsual = open ? base === open.base || (base === open.branch && !open.fork) : base === defaultBranch;
  if (isUsual)
    return base === open?.base && base !== defaultBranch && matches(base) ? { ...proposal, base } : proposal;
  if (strength !== 'explicit')
    return { refusal: 'Only a person who may ask can name a `base`. Leave it out, or ignore.' };

  const { branches, tags } = await lookUp();
  if (branches.includes(base) && isAllowed(base)) return { ...proposal, base };
  const fault = branches.includes(base) ? 'forbidden' : tags.includes(base) ? 'tag' : 'missing';
  const allowed = branches.filter(isAllowed);
  const alike = allowed
    .filter((name) => name.toLowerCase().includes(base.toLowerCase()))
    .slice(0, basesNamed);
  if (fault === 'missing' && alike.length > 0) {
    const advice = 'Give the one that the person means as `base`, or ask them with an `answer`.';
    return {
      refusal: `There is no branch ${code(base)}, but there is ${alike.map(code).join(', ')}. ${advice}`,
    };
  }
  const reply = words.baseRefused(base, fault, allowed.slice(0, basesNamed));
  return { decision: 'answer', reason: reply, reply };
}
