import type { Readable, Writable } from 'node:stream';
import type { PassedLimit } from '../../domain/turn.ts';
import type { ResourceLimits } from './limits/limits.ts';
import type { HostAccount } from './host-account.ts';

/** Starts every process that runs a model's or a repository's code. */
export interface Sandbox {
  /** The names that every ticket's clone and home have inside, so that what one builds works in another. */
  readonly fixedPaths: BuildPaths | undefined;
  spawn(spec: ProcessSpec): Promise<Confined>;
  /** Kills what is still running. */
  close(): Promise<void>;
}

export interface BuildPaths {
  readonly repo: string;
  readonly home: string;
}

/** Added by the host to the requests below `url`. */
export interface RegistryLogin {
  readonly url: string;
  readonly authorization: string;
}

export interface SandboxOptions {
  readonly kind: 'bubblewrap' | 'none';
  /** Its own scratch state. Opening it kills what an earlier sandbox with this directory left running. */
  readonly dir: string;
  /** Paths that stay unseen even where they lie under a mounted one. */
  readonly hidden: readonly string[];
  /** Further paths that every process may read. */
  readonly mounts: readonly string[];
  /** Whose toolchains builds use. By default this process's own. */
  readonly operator?: HostAccount;
  /** Holds the token with which other accounts may visit a served port. */
  readonly tokenFile?: string;
  /** Where its processes work, and so where release 0.1.0 may have left some. */
  readonly workplaces?: readonly string[];
  /** For each process with all that it starts. */
  readonly limits?: ResourceLimits;
  /** The cgroup that is delegated to this process. Without one, memory and processes are watched. */
  readonly cgroup?: string | undefined;
}

export interface ProcessSpec {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** All that it sees, beside what the sandbox itself adds: PATH, locale and proxy settings. */
  readonly env: Readonly<Record<string, string>>;
  /** Set only once it is confined, since a repository may have chosen them, and LD_PRELOAD would act on the host. */
  readonly variables?: Readonly<Record<string, string>> | undefined;
  /** Given for work on a repository's code. It has the operator's toolchains, and these two at the fixed paths as well. */
  readonly build?: BuildPaths | undefined;
  /** Paths keep their names inside. A readable path may lie within a writable one. */
  readonly writable: readonly string[];
  readonly readable: readonly string[];
  /** Hosts that it may reach, as `name`, `*.name` or `name:port`. A private address needs the last form. */
  readonly hosts: readonly string[];
  /** The URLs of package registries, from which it may only read, unless `hosts` has them too. */
  readonly registries?: readonly string[] | undefined;
  readonly logins?: readonly RegistryLogin[] | undefined;
  /** The host's own git and clearing up, which must work in a directory that is past the limit on disk. */
  readonly isHousekeeping?: boolean;
  /** Ports of the runner's loopback that appear on its own. */
  readonly reaches?: readonly number[];
  /** Asked at each connection to one of those, since another program can take the port of a job that has ended. */
  readonly hasLapsed?: (port: number) => boolean;
  /** Asked at each connection to any of its ways out, the proxy's port too. */
  readonly mayConnect?: ((port: number) => boolean) | undefined;
  /** A port of its own that appears on the runner's loopback, for the operator. */
  readonly serves?: number;
  /** Hears of each `name:port` that the proxy denies it, or denies a write to. */
  readonly onDenied?: OnDenied;
}

export type OnDenied = (host: string, what?: 'write') => void;

export interface Confined {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Settles when the process has ended and all that it started is dead. `null` means a signal ended it. */
  readonly exited: Promise<number | null>;
  /** Settles, before `exited` does, only if the tree passed a limit. It is killed for that. */
  readonly overLimit: Promise<PassedLimit>;
  /** Makes one more port of the runner's loopback appear on its own. Its spec must have had `reaches`. */
  reach(port: number): Promise<void>;
  /** Halts the tree where it is, until `thaw`. Not without bubblewrap, where it would then outlive a killed service. */
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  /** Kills the whole tree and waits until it is dead. */
  kill(): Promise<void>;
}
