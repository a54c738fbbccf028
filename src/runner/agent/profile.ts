import type { McpServerHttp, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Price } from '../../domain/usage.ts';
import type { Program } from './program.ts';

export interface AgentSettings {
  readonly use: 'opencode' | 'claude' | 'codex' | 'custom';
  readonly model?: string;
  readonly command?: readonly string[];
  /** The model's API at another address, such as `http://127.0.0.1:11434/v1`. */
  readonly baseUrl?: string;
  /** The agent's own credentials file, from a subscription login. */
  readonly login?: string;
  readonly price?: Price;
  /** The variables that it may see, with their values. */
  readonly env: Readonly<Record<string, string>>;
  readonly hosts: readonly string[];
}

/** All that is particular to one coding agent. */
export interface Profile extends Quirks {
  /** It reads nothing of the checkout before its prompt, so it can start while that is missing or out of date. */
  readonly startsWarm?: boolean;
  /** Throws a SetupError if the program is missing. */
  program(settings: AgentSettings): Promise<Program>;
  /** Throws a SetupError if the settings cannot work. */
  configure(settings: AgentSettings, places: AgentDirectories): AgentConfiguration;
  /** Throws a SetupError if what the login file holds cannot work. */
  checkLogin?(settings: AgentSettings, saved: Readonly<Record<string, unknown>>): void;
}

export interface AgentDirectories {
  readonly cwd: string;
  /** The home and temporary directory of its commands, which jobs share. */
  readonly home: string;
  readonly tmp: string;
  readonly state: string;
  /** `workspace.env`. It is for the model's commands, and must not change how the agent itself works. */
  readonly variables?: Readonly<Record<string, string>> | undefined;
  /** Steward's tools, where a call of one may take minutes. */
  readonly slowTools?: McpServerHttp;
}

/** How long an agent waits for one of Steward's tools, in milliseconds. The turn's own budget ends a call sooner. */
export const TOOL_TIMEOUT = 24 * 60 * 60_000;

export interface AgentConfiguration {
  readonly env: Readonly<Record<string, string>>;
  /** For an agent whose commands get variables only by inheriting them. */
  readonly variables?: Readonly<Record<string, string>>;
  /** Files by their path in the agent's state directory. */
  readonly files: Readonly<Record<string, string>>;
  /** Symbolic links by their path there, with their targets. */
  readonly links?: Readonly<Record<string, string>>;
  /** The entries of its state directory that hold its sessions. If given, all others are removed before it starts. */
  readonly kept?: RegExp;
  /** Where its process starts, if not in the checkout. */
  readonly startsIn?: string;
  readonly session?: SessionSetup;
  /** Where in its state directory it looks for a login. */
  readonly loginFile?: string;
  /** The one entry of the login file that it gets, where the file serves many providers. */
  readonly loginEntry?: string;
  /** Its model's hosts, unless `baseUrl` names another. */
  readonly hosts: readonly string[];
}

/** How a session is opened, where that takes more than naming the checkout. */
export interface SessionSetup {
  /** What the agent is given as the session's directory. */
  readonly cwd: string;
  /** The agent's own options, sent as ACP's `_meta`. */
  readonly meta?: Record<string, unknown>;
  /** Given to a new session, since the agent would otherwise ask another model for one. */
  readonly title?: string;
}

export interface Quirks {
  /** It takes a second prompt into the running turn, though it advertises no steering. */
  readonly steersByPrompt?: boolean;
  /** It saves the session's cost only as it exits, and counts from zero after it was killed. */
  readonly savesCostOnExit?: boolean;
  /** Its session is stored by the time it answers a prompt, so nothing is lost by killing it then. */
  readonly savesAsItGoes?: boolean;
  /** Spots a failure that the agent will go on to report as a normal end. */
  readonly signalsFailure?: (update: SessionUpdate) => boolean;
}

/** The variable that holds the key for an API at `baseUrl`. A local model may need none. */
export function keyVariable({ env }: AgentSettings): string | undefined {
  return Object.keys(env).find((name) => name.endsWith('API_KEY'));
}
