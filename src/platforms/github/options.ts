import type { ListenAddress } from '../listen.ts';

/** Durations are in milliseconds. */
export type GitHubOptions = Credential & {
  /** `owner/name`. */
  readonly repository: string;
  readonly apiUrl: string;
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
  readonly webhook?: WebhookOptions;
};

export type Credential = TokenCredential | { readonly app: AppCredential };

export interface TokenCredential {
  readonly token: string;
  /** Where the token came from, if not from GITHUB_TOKEN. */
  readonly variable?: string;
  /** It is used for nothing but merging. */
  readonly onlyMerges?: boolean;
}

export interface AppCredential {
  readonly id: string;
  readonly privateKey: string;
  /** Hears of each installation token before its first use. */
  readonly onToken: (token: string) => void;
}

export interface WebhookOptions extends ListenAddress {
  readonly secret: string;
}
