// What two decisions must have in common to count as the same. Their wording is never compared.
import type { Mandate } from '../domain/mandate.ts';
import type { Decision } from './decision.ts';
import { expandAlternatives, grantingAny } from './globs.ts';

export const routingFields = ['decision', 'ticket', 'paths', 'base', 'planFirst', 'merge'] as const;
export type RoutingField = (typeof routingFields)[number];

/** A field is absent where the decision has no use for it. */
export interface Routing {
  /** `wouldAccept` is an ignore that only the mode `observe` made one. `none` is a failure to decide. */
  readonly decision: Decision['kind'] | 'wouldAccept' | 'none';
  readonly ticket?: string;
  readonly paths?: readonly string[];
  readonly base?: string | null;
  readonly planFirst?: boolean;
  readonly merge?: boolean;
}

export type Narrowing = Pick<Mandate, 'paths' | 'merge' | 'planFirst'>;

/** An extension keeps what it does not mention, so `mandateOf` gives its ticket's. */
export function decisionRouting(
  decision: Decision,
  mandateOf: (ticket: string) => Narrowing | undefined,
): Routing {
  switch (decision.kind) {
    case 'accept': {
      const { paths = [], base = null, planFirst = false, merge = true } = decision.grant;
      return { decision: 'accept', paths, base, planFirst, merge };
    }
    case 'extend': {
      const { ticket, grant } = decision;
      const earlier = mandateOf(ticket);
      const { paths = earlier?.paths ?? [], planFirst = earlier?.planFirst ?? false } = grant;
      return { decision: 'extend', ticket, paths, planFirst, merge: grant.merge ?? earlier?.merge ?? true };
    }
    case 'stop':
    case 'attach':
      return { decision: decision.kind, ticket: decision.ticket };
    case 'ignore':
      return { decision: decision.wouldAccept ? 'wouldAccept' : 'ignore' };
    case 'answer':
    case 'triage':
      return { decision: decision.kind };
  }
}

/** Where the decisions are of different kinds, their other fields are not compared. */
export function differences(one: Routing, other: Routing): RoutingField[] {
  if (one.decision !== other.decision) return ['decision'];
  return routingFields.filter((field) =>
    field === 'paths' ? !allowSameFiles(one.paths ?? [], other.paths ?? []) : one[field] !== other[field],
  );
}

/** `docs`, `docs/` and `docs/**` are the same. Each list must cover an example of every glob in the other. */
function allowSameFiles(one: readonly string[], other: readonly string[]): boolean {
  const [a, b] = [one.length > 0 ? one : ['**'], other.length > 0 ? other : ['**']];
  const covers = (globs: readonly string[], others: readonly string[]): boolean =>
    others
      .flatMap((glob) => expandAlternatives(glob) ?? [])
      .map(examplePath)
      .every(grantingAny(globs, 'root'));
  return covers(a, b) && covers(b, a);
}

/** What a glob covers, it covers all below, so the example ends in a further name. */
function examplePath(glob: string): string {
  const names = glob.replaceAll('**', '~/~').replace(/[*?]/g, '~').split('/');
  return [...names.filter((name) => name !== '' && name !== '.'), '~'].join('/');
}

/** Such as `accept, only docs/**, plan first`. */
export function describeRouting({ decision, ticket, paths = [], base, planFirst, merge }: Routing): string {
  const verb = decision === 'none' ? 'no decision' : decision === 'wouldAccept' ? 'would accept' : decision;
  return [
    ticket ? `${verb} ${ticket}` : verb,
    paths.length > 0 && `only ${paths.join(' ')}`,
    base && `base ${base}`,
    planFirst && 'plan first',
    merge === false && 'no merge',
  ]
    .filter(Boolean)
    .join(', ');
}
