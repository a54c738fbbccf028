import type { RepositoryKey } from '../../domain/repository.ts';
import type { Routing } from '../../policy/routing.ts';
import type { JudgedMessage } from '../evals/eval-context.ts';
import type { RouterView } from '../evals/router-question.ts';
import type { RouterTry } from '../evals/try-router.ts';

/** One message that a trial puts to the router. */
export interface TrialCase {
  readonly id: string;
  /** A built-in case's kind, or a past one's repository. */
  readonly group: string;
  readonly headline: string;
  /** These two are null for a built-in case. */
  readonly url: string | null;
  readonly repository: RepositoryKey | null;
  /** Throws if its thread cannot be read. */
  prepare(): Promise<PreparedCase>;
}

export interface PreparedCase {
  readonly message: JudgedMessage;
  /** Any of these is right. */
  readonly expected: readonly Routing[];
  view(attempt: Omit<RouterTry, 'parts'>): RouterView;
}
