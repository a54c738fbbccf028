import { countInWords } from './count-in-words.ts';

/** Tokens by kind. The kinds do not overlap: `input` is what was neither read from a cache nor written to one. */
export interface Tokens {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

/** One request to a model, as the gateway metered it. */
export interface ModelRequest {
  /** Unique, so that a record which is delivered twice counts once. */
  readonly id: string;
  readonly model: string;
  readonly tokens: Tokens;
  /** US dollars. Absent where the model has no known price. */
  readonly cost?: number;
  /** The provider stated no usage, so the figures are worked out from the sizes of request and answer. */
  readonly estimated: boolean;
}

/** US dollars a million tokens. */
export interface Price {
  readonly input: number;
  readonly output: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
}

/** A provider's failure, with its own words as the reason. */
export type ModelFault =
  | PassingFault
  /** No wait mends it: a rejected key, an empty account, a retired model. */
  | { readonly kind: 'lasting'; readonly reason: string };

/** The provider is down or limiting. */
export interface PassingFault {
  readonly kind: 'passing';
  readonly reason: string;
  /** The HTTP status. Absent where no whole answer came. */
  readonly status?: number;
  /** When it said to come back. */
  readonly resetAt?: number;
}

export type Cap = 'ticketCost' | 'dailyCost' | 'batchCost';

/** What the gateway asks and tells the turn or the Eval whose requests it passes on. */
export interface Meter {
  /** Asked before each request. Gives the cap that forbids it. */
  admit(): Promise<Cap | undefined>;
  /** The later record of an id wins, but an estimate never replaces stated usage. Gives a cap that is now reached. */
  record(request: ModelRequest): Promise<Cap | undefined>;
  fault(fault: ModelFault): void;
}

/** What some requests add up to. */
export interface Usage {
  /** US dollars, of the requests whose price is known. Null if that is none of them. */
  readonly cost: number | null;
  /** Null for an agent outside the gateway, which reports no tokens. */
  readonly tokens: Tokens | null;
  readonly requests: number;
  /** Those that `cost` leaves out. */
  readonly unpricedRequests: number;
  readonly estimatedRequests: number;
}

export const inDollars = (cost: number): string => `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;

/** Empty where nothing was used. */
export function describeCost({
  cost,
  requests,
  unpricedRequests: unpriced,
  estimatedRequests,
}: Usage): string {
  if (cost === null) return 'unknown';
  if (cost === 0 && requests === 0) return '';
  const known = `${estimatedRequests > 0 ? 'about ' : ''}${inDollars(cost)}`;
  if (unpriced === 0) return known;
  return `${known}, and ${unpriced} ${unpriced === 1 ? 'request' : 'requests'} of unknown price`;
}

/** Empty where none were counted. */
export function describeTokens({ tokens, cost, estimatedRequests }: Usage): string {
  if (!tokens) return '';
  const { input, output, cacheRead, cacheWrite } = tokens;
  const kinds = { in: input, out: output, 'read from cache': cacheRead, 'written to cache': cacheWrite };
  const counts = Object.entries(kinds)
    .flatMap(([kind, count]) => (count > 0 ? [`${countInWords(count)} ${kind}`] : []))
    .join(', ');
  // Where there is a cost, that says so.
  return counts && cost === null && estimatedRequests > 0 ? `about ${counts}` : counts;
}

/** Both in a line. Empty where nothing was used. */
export function describeUsage(usage: Usage): string {
  const [cost, tokens] = [describeCost(usage), describeTokens(usage)];
  return `${usage.cost === null ? 'cost ' : ''}${cost}${tokens && ` (tokens: ${tokens})`}`;
}

/** Those that a repository has in place of the service's. */
export type OwnModels = Readonly<Partial<Record<'agent' | 'router', string>>>;
