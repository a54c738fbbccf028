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
  /** It is down or limiting. `resetAt` is when it said to come back. */
  | { readonly kind: 'passing'; readonly reason: string; readonly resetAt?: number }
  /** No wait mends it: a rejected key, an empty account, a retired model. */
  | { readonly kind: 'lasting'; readonly reason: string };
