import type { Budgets } from '../domain/budgets.ts';
import type { AgentSettings } from './agent/profile.ts';
import type { ControlApi } from './control-api.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import type { CommandAccess } from './workspace/index.ts';

export interface RunnerOptions {
  /** Holds one directory for each ticket. */
  readonly dir: string;
  readonly sandbox: Sandbox;
  readonly agent: AgentSettings;
  readonly control: ControlApi;
  /** The operator's commands, and the milliseconds that each may take. */
  readonly workspace: { readonly prepare?: string; readonly check?: string; readonly timeout: number };
  /** What those commands, jobs and the worker may use: package registries and the operator's hosts. */
  readonly access: CommandAccess;
  readonly budgets: Budgets;
  readonly redact: (text: string) => string;
}
