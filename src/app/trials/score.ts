import type { Usage } from '../../domain/usage.ts';
import { differences, type Routing, type RoutingField, routingFields } from '../../policy/routing.ts';
import type { Judgement } from './judge-case.ts';
import { usageOfRequests } from './spending.ts';
import type { TrialCase } from './trial-case.ts';

export interface CaseResult {
  readonly case: TrialCase;
  readonly expected: readonly Routing[];
  readonly tried: Judgement;
  /** Only in a comparison. */
  readonly inForce?: Judgement | undefined;
}

interface CorrectShare {
  readonly right: number;
  readonly of: number;
}

/** docs/eval.md defines each figure. */
export interface Score extends CorrectShare, Usage {
  /** In percent. Null before the first case is judged. */
  readonly accuracy: number | null;
  readonly fields: (CorrectShare & { readonly field: RoutingField })[];
  readonly groups: (CorrectShare & { readonly group: string })[];
  /** For one case. */
  readonly medianSeconds: number | null;
  readonly slowestSeconds: number | null;
}

/** A case that came out otherwise than expected or, in a comparison, otherwise than with what is in force. */
export interface CaseChange {
  readonly case: string;
  readonly headline: string;
  readonly url: string | null;
  readonly expected: readonly Routing[];
  readonly decided: Routing;
  readonly reason: string;
  /** Empty if it is right. */
  readonly wrongFields: RoutingField[];
  readonly inForce: Routing | null;
}

/** Against the nearest expected decision of the same kind, if there is one. */
function wrongFields(expected: readonly Routing[], routing: Routing): RoutingField[] {
  const ofKind = expected.filter(({ decision }) => decision === routing.decision);
  const [fewest] = ofKind.map((each) => differences(each, routing)).sort((a, b) => a.length - b.length);
  return fewest ?? ['decision'];
}

/** As in the stats, that of an even count is the mean of the middle two. */
function medianOf(sorted: readonly number[]): number | null {
  const [low, high] = [Math.floor, Math.ceil].map((round) => sorted[round((sorted.length - 1) / 2)]);
  return low === undefined || high === undefined ? null : Math.round(500 * (low + high)) / 1000;
}

export function scoreResults(results: readonly CaseResult[], side: 'tried' | 'inForce'): Score {
  const marked = results.flatMap(({ case: { group }, expected, [side]: judgement }) =>
    judgement ? [{ ...judgement, group, wrong: wrongFields(expected, judgement.routing) }] : [],
  );
  const share = (some: typeof marked, field?: RoutingField): CorrectShare => ({
    right: some.filter(({ wrong }) => (field ? !wrong.includes(field) : wrong.length === 0)).length,
    of: some.length,
  });
  const having = (field: RoutingField): typeof marked =>
    marked.filter(
      ({ routing, wrong }) => field === 'decision' || (field in routing && !wrong.includes('decision')),
    );
  const seconds = marked.map(({ milliseconds }) => Math.round(milliseconds) / 1000).sort((a, b) => a - b);
  const all = share(marked);
  return {
    ...all,
    // Rounded down, so that 100 means every case.
    accuracy: all.of > 0 ? Math.floor((1000 * all.right) / all.of) / 10 : null,
    fields: routingFields.map((field) => ({ field, ...share(having(field), field) })),
    groups: [...new Set(marked.map(({ group }) => group))]
      .sort()
      .map((group) => ({ group, ...share(marked.filter((each) => each.group === group)) })),
    medianSeconds: medianOf(seconds),
    slowestSeconds: seconds.at(-1) ?? null,
    ...usageOfRequests(marked.flatMap(({ requests }) => requests)),
  };
}

export function changesIn(results: readonly CaseResult[]): CaseChange[] {
  return results.flatMap(({ case: { id, headline, url }, expected, tried: { routing, reason }, inForce }) => {
    const wrong = wrongFields(expected, routing);
    if (wrong.length === 0 && (!inForce || differences(inForce.routing, routing).length === 0)) return [];
    const decided = { decided: routing, reason, wrongFields: wrong, inForce: inForce?.routing ?? null };
    return [{ case: id, headline, url, expected, ...decided }];
  });
}
