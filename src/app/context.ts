import type { Logger } from 'pino';
import type { Budgets } from '../domain/budgets.ts';
import type { Conventions } from '../domain/conventions.ts';
import { repositoryOf, type RepositoryKey } from '../domain/repository.ts';
import type { Signal } from '../domain/signal.ts';
import { sourceOf, type ThreadId } from '../domain/thread.ts';
import type { WorkspaceSettings } from '../domain/workspace.ts';
import type { Price } from '../domain/usage.ts';
import type { Mirror } from '../git/mirror.ts';
import type { Db } from '../ledger/database.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { PolicyVersion } from '../ledger/policies.ts';
import type { ForgeAccount } from '../platforms/forge-account.ts';
import type { Forge } from '../platforms/forge.ts';
import type { Discussion, Source } from '../platforms/source.ts';
import type { ChatAccess } from '../policy/chat-access.ts';
import type { Router } from '../runner/index.ts';
import type { Runner } from '../runner/runner.ts';
import type { Repositories } from './repositories/registry.ts';

/** What the whole service shares. Durations are milliseconds. */
export interface AppContext {
  readonly ledger: Ledger;
  /** For activities, the runners' API and chores, which give a use case one repository's context. */
  readonly repositories: Repositories;
  /** One for each forge in the settings, by its name. */
  readonly accounts: ReadonlyMap<string, ForgeAccount>;
  readonly sources: ReadonlyMap<string, Source>;
  /** Absent where the settings leave every chat to the default. */
  readonly chatAccess?: ChatAccess | undefined;
  readonly router: Router;
  readonly workflows: Workflows;
  readonly redact: (text: string) => string;
  readonly log: Logger;
  /** When this process began, in epoch milliseconds. */
  readonly startedAt: number;
  /** A write is aborted this long after it was claimed. */
  readonly writeTimeout: number;
  readonly replies: { readonly retryDelay: number; readonly maxRetryDelay: number };
  readonly sweepInterval: number;
  readonly keepDirectories: number;
  readonly logsDir: string;
  removeDirectory(ticket: string): Promise<void>;
  /** Removes a waiting ticket's clone, if all its work is pushed. */
  evictClone(ticket: string): Promise<void>;
  /** Only where the service's own runner keeps warm agents. */
  readonly warmUp?: Runner['warmUp'];
}

/** Enough to read and judge what is said on a thread, whose repository may not be known yet. */
export type ThreadContext = AppContext & Pick<RepositoryContext, 'policy' | 'rewind'>;

/** What a use case gets that works on a repository. It reaches that one, and no other. */
export interface RepositoryContext extends AppContext {
  readonly key: RepositoryKey;
  /** It is one of the sources too, and the only forge among them. */
  readonly forge: Forge & Source;
  readonly merger: Pick<Forge, 'merge'>;
  readonly mirror: Mirror;
  /** The operator's commands for a clone. `check` must pass before a push. */
  readonly workspace: WorkspaceSettings;
  readonly budgets: Budgets;
  /** Only what the operator has written. */
  readonly conventions?: Partial<Conventions>;
  /** Only where the settings give this repository's workers another model than their runner's own. */
  readonly model?: { readonly model: string; readonly price?: Price };
  /** The policy in force. Inside a transaction, give its `db`. */
  policy(db: Db): Promise<PolicyVersion>;
  /** Only in the replay of a past Eval: gives a thread as it stood then. */
  rewind?(today: Discussion): Promise<Discussion>;
}

/** What activities ask of Temporal. */
export interface Workflows {
  signal(signals: readonly Signal[]): Promise<void>;
  isRunning(workflowId: string): Promise<boolean>;
}

/** Given a repository's context, it refuses a thread of another. */
export function sourceFor(context: AppContext | RepositoryContext, thread: ThreadId): Source {
  if ('key' in context && (repositoryOf(thread) ?? context.key) !== context.key)
    throw new Error(`${thread} is no thread of ${context.forge.repository}.`);
  const { sources } = context.repositories.ofThread(thread) ?? context;
  const source = sources.get(sourceOf(thread));
  if (!source) throw new Error(`The source ${sourceOf(thread)} is not set up. Add it to the settings again.`);
  return source;
}
