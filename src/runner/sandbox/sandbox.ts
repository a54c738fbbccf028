import type { Readable, Writable } from 'node:stream';

/** Starts every process that runs a model's or a repository's code. */
export interface Sandbox {
  spawn(spec: ProcessSpec): Promise<Confined>;
  /** Kills what is still running. */
  close(): Promise<void>;
}

export interface SandboxPaths {
  /** Its own scratch state. Opening it kills what an earlier sandbox with this directory left running. */
  readonly dir: string;
  /** Paths that stay unseen even where they lie under a mounted one. */
  readonly hidden: readonly string[];
  /** Further paths that every process may read. */
  readonly mounts: readonly string[];
  /** Holds the token with which other accounts may visit a served port. */
  readonly tokenFile?: string;
  /** Where its processes work, and so where release 0.1.0 may have left some. */
  readonly workplaces?: readonly string[];
}

export interface ProcessSpec {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** All that it sees, beside what the sandbox itself adds: PATH, locale and proxy settings. */
  readonly env: Readonly<Record<string, string>>;
  /** Paths keep their names inside. A readable path may lie within a writable one. */
  readonly writable: readonly string[];
  readonly readable: readonly string[];
  /** Hosts that it may reach, as `name`, `*.name` or `name:port`. A private address needs the last form. */
  readonly hosts: readonly string[];
  /** Ports of the runner's loopback that appear on its own. */
  readonly reaches?: readonly number[];
  /** Asked at each connection to one of those, since another program can take the port of a job that has ended. */
  readonly hasLapsed?: (port: number) => boolean;
  /** A port of its own that appears on the runner's loopback, for the operator. */
  readonly serves?: number;
  /** Hears of each `name:port` that the proxy denies it. */
  readonly onDenied?: (host: string) => void;
}

export interface Confined {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles when the process has ended and all that it started is dead. `null` means a signal ended it. */
  readonly exited: Promise<number | null>;
  /** Makes one more port of the runner's loopback appear on its own. Its spec must have had `reaches`. */
  reach(port: number): Promise<void>;
  /** Kills the whole tree and waits until it is dead. */
  kill(): Promise<void>;
}
