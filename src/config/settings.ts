import type { Budgets } from '../domain/budgets.ts';
import type { Conventions } from '../domain/conventions.ts';
import type { NotificationSettings } from '../domain/notification.ts';
import type { RepositorySelector } from '../domain/repository.ts';
import type { Schedule } from '../domain/schedule.ts';
import type { OwnModels, Price } from '../domain/usage.ts';
import type { WorkspaceSettings } from '../domain/workspace.ts';
import type { AccountOptions } from '../platforms/shared/connection.ts';
import type { FilePolicy } from '../policy/file-policy.ts';
import type { ResourceLimits } from '../runner/sandbox/limits/limits.ts';
import type { WarmLimits } from '../runner/warm-agents.ts';
import type { FeishuSettings, SlackSettings } from './chat-sections.ts';
import type { RunnerSection, RunnersSection } from './runners-section.ts';

/** The settings file with every default applied. Durations are milliseconds and paths are absolute. */
export interface Settings {
  readonly file: string;
  readonly stateDir: string;
  readonly maxWorkers: number;
  readonly keepDirectories: number;
  readonly keepRecords: number;
  readonly keepAudit: number;
  /** At least one forge is set. */
  readonly github?: GitHubSettings;
  readonly gitea?: GiteaSettings;
  readonly feishu?: FeishuSettings;
  readonly slack?: SlackSettings;
  readonly agent: AgentSection;
  readonly router: RouterSettings;
  readonly workspace: WorkspaceSettings;
  /** `key` is a private key's path for `ssh`, and a key's id for `openpgp`. */
  readonly signing?:
    { readonly format: 'ssh' | 'openpgp'; readonly key: string } | { readonly format: 'github' };
  /** Only what is written. */
  readonly conventions: Partial<Conventions>;
  readonly policy: FilePolicy;
  readonly budgets: Budgets;
  /** Narrowest first, and each one whole. `settingsForRepository` gives a repository's. */
  readonly repositories: readonly (RepositorySelector &
    RepositorySettings & { readonly ownModels?: OwnModels })[];
  readonly notifications: NotificationSettings;
  readonly schedules: readonly Schedule[];
  readonly replies: { readonly retryDelay: number; readonly maxRetryDelay: number };
  readonly temporal: TemporalSettings;
  readonly panel: Listener;
  /** Where runners on other machines reach the service, and how long one may stay away. */
  readonly runners?: RunnersSection;
}

/** What `repositories` can change for one repository, beside its policy. */
export type RepositorySettings = Pick<Settings, 'workspace' | 'conventions' | 'budgets' | 'agent' | 'router'>;

/** The settings file of `steward runner`. The rest it has from the service. */
export interface RunnerSettings extends Pick<Settings, 'file' | 'stateDir' | 'maxWorkers' | 'agent'> {
  readonly runner: RunnerSection;
}

export interface Listener {
  readonly host: string;
  readonly port: number;
}

/** The repositories and the label are lower case, and the address has no closing slash. Secrets come apart. */
export interface GitHubSettings extends Omit<AccountOptions, 'webhook'> {
  readonly apiUrl: string;
  readonly webhook?: Listener;
}

/** An agent and its model. */
export interface AgentChoice {
  readonly use: 'opencode' | 'claude' | 'codex' | 'custom';
  readonly model?: string;
  readonly command?: string[];
  readonly baseUrl?: string;
  readonly login?: string;
  readonly price?: Price;
  /** Names of the variables that it may see. */
  readonly env: string[];
  readonly hosts: string[];
}

export interface GiteaSettings extends Omit<AccountOptions, 'webhook'> {
  readonly url: string;
  readonly webhook?: Listener;
}

export interface RouterSettings extends AgentChoice {
  /** Steward calls the model itself. `use` then only says how the model's name and its key are read. */
  readonly direct: boolean;
}

export interface AgentSection extends AgentChoice {
  readonly sandbox: 'bubblewrap' | 'none';
  readonly mounts: string[];
  /** The repositories whose downloads get the operator's logins to package mirrors. Absent means `private`. */
  readonly mirrorLogins?: 'private' | 'all' | undefined;
  readonly limits: ResourceLimits;
  readonly warm: WarmLimits;
}

export interface TemporalSettings {
  readonly port: number;
  readonly uiPort: number;
  readonly taskQueue: string;
  readonly sweepInterval: number;
}
