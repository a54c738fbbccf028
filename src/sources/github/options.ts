/** Durations are in milliseconds. */
export interface GitHubOptions {
  /** `owner/name`. */
  readonly repository: string;
  readonly apiUrl: string;
  readonly token: string;
  /** Adding this label addresses Steward. */
  readonly label: string;
  readonly pollInterval: number;
  /** The least time between writes. */
  readonly writeInterval: number;
  /** How long after an unclear write its effect is taken to be visible. */
  readonly settleTime: number;
  readonly requestTimeout: number;
  /** How long a commit's checks must be quiet before they count as settled. */
  readonly ciSettle: number;
}
