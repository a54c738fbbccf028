import { join } from 'node:path';
import type { AgentDirectories } from '../profile.ts';

/** The files that make the directories of `ownHome` exist, in the state directory. */
export const ownHomeFiles = { 'home/.keep': '', 'tmp/.keep': '' };

/**
 * The variables of the agent's own process. Jobs write the ticket's home and temporary directory, from which an agent
 * would load skills, shell profiles and libraries, and the clone's git settings, which can name programs to run.
 */
export function ownHome({ state }: AgentDirectories): Record<string, string> {
  return { HOME: join(state, 'home'), TMPDIR: join(state, 'tmp'), GIT_DIR: '/dev/null' };
}

export interface ShellVariables {
  readonly set: Readonly<Record<string, string>>;
  readonly unset: readonly string[];
}

/** Undoes `ownHome` for the commands that the model runs, which share their caches and tools with jobs. */
export function shellVariables({ home, tmp, variables }: AgentDirectories): ShellVariables {
  return { set: { ...variables, HOME: home, TMPDIR: tmp }, unset: ['GIT_DIR'] };
}
