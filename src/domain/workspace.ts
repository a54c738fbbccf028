/** How a repository is built. */
export interface WorkspaceSettings {
  /** A shell command that readies a new clone. */
  readonly prepare?: string | undefined;
  /** A shell command that must pass before a push. */
  readonly check?: string | undefined;
  /** Milliseconds, for each of the two. */
  readonly timeout: number;
  /** For the worker's commands, jobs, `prepare` and `check`. A repository may have written them. */
  readonly env?: Readonly<Record<string, string>> | undefined;
}
