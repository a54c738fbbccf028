import type { AccountOptions } from '../shared/connection.ts';

export type GitHubAccountOptions = Credential &
  AccountOptions & { readonly apiUrl: string; readonly mergeToken?: string };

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
