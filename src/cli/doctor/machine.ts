import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { storageProblems } from '../../app/queries/status.ts';
import type { Settings } from '../../config/index.ts';
import { soleRepository } from '../../config/repository.ts';
import { isRunning } from '../../config/state-lock.ts';
import { statePaths } from '../../config/state-paths.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { openDatabase } from '../../ledger/database.ts';
import { openSandbox } from '../../runner/sandbox/index.ts';
import { findProgram, findOwnPrograms } from '../../runner/sandbox/own-programs.ts';
import { connectTemporal } from '../../temporal/index.ts';
import {
  describeConnectFailure,
  embeddedTarget,
  externalTarget,
  openConnection,
} from '../../temporal/target.ts';
import { inScratch } from './finding.ts';
import { howToShowProgram } from './diagnosis.ts';

export async function checkState({ stateDir }: Settings): Promise<string> {
  let nearest = stateDir;
  while (!existsSync(nearest)) nearest = path.dirname(nearest);
  const [problem] = await storageProblems(nearest);
  if (problem) throw new SetupError('machine', problem.message);
  const db = await openDatabase(statePaths(stateDir).ledger);
  await db?.destroy();
  return `${stateDir} ${db ? 'is writable, and its ledger opens' : 'has no ledger yet, and one can be made'}.`;
}

export async function checkGit(env: NodeJS.ProcessEnv): Promise<string> {
  try {
    return (await promisify(execFile)('git', ['--version'], { env: { PATH: env.PATH } })).stdout.trim();
  } catch {
    throw new SetupError('machine', 'git was not found. Install it, and put it on PATH.');
  }
}

/** Steward starts without ripgrep, but OpenCode then fails at every search. */
export function ripgrepWarning({ agent, router }: Settings, env: NodeJS.ProcessEnv): string | undefined {
  if (agent.use !== 'opencode' && (router.direct || router.use !== 'opencode')) return undefined;
  const confined = agent.sandbox !== 'none';
  if (findProgram('rg', confined ? findOwnPrograms(agent.mounts).PATH : env.PATH)) return undefined;
  const fix = confined ? `The system's package is named ripgrep. ${howToShowProgram}` : 'Install ripgrep.';
  return `OpenCode searches with \`rg\`, which is not on the agent's PATH. ${fix}`;
}

export function checkSandbox({ agent }: Settings): Promise<string> {
  return inScratch(async (dir) => {
    await (await openSandbox({ kind: agent.sandbox, dir, hidden: [], mounts: agent.mounts })).close();
    return 'bubblewrap ran a confined process.';
  });
}

export async function checkTemporal(
  { stateDir, temporal, github, gitea }: Settings,
  env: NodeJS.ProcessEnv,
  warn: (message: string) => void,
): Promise<string> {
  if (!externalTarget(env) && isRunning(stateDir)) {
    const connection = await openConnection(embeddedTarget(temporal.port)).catch((error: unknown) => {
      const fix =
        "See temporal.log in the state directory, or give this shell the service's TEMPORAL_* variables.";
      throw new SetupError(
        'machine',
        `Nothing answers on port ${temporal.port} (${describeConnectFailure(error)}). ${fix}`,
      );
    });
    await connection.close();
    return `The service's embedded server answers on port ${temporal.port}.`;
  }
  return inScratch(async (scratch) => {
    const server = await connectTemporal({
      ...temporal,
      stateDir: scratch,
      servesSeveral: soleRepository({ github, gitea }) === undefined,
      env,
      onRestart: () => undefined,
      log(message) {
        // The first install of the CLI is no fault.
        if (!/^(Installing|Downloading) /.test(message)) warn(message);
      },
    });
    await server.close();
    return server.uiUrl
      ? `The embedded server starts on ports ${temporal.port} and ${temporal.uiPort}.`
      : `The server at ${server.address} has the namespace ${server.namespace}.`;
  });
}
