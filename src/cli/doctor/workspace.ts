import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stripVTControlCharacters } from 'node:util';
import type { Settings } from '../../config/index.ts';
import type { Secrets } from '../../config/secrets.ts';
import type { CommandResult } from '../../domain/turn.ts';
import type { WorkspaceSettings } from '../../domain/workspace.ts';
import type { Mirror } from '../../git/mirror.ts';
import type { Forge } from '../../platforms/forge.ts';
import type { Terms } from '../../runner/control-api.ts';
import { isPublic } from '../../runner/sandbox/host-list.ts';
import { registryAccess, type Sandbox } from '../../runner/sandbox/index.ts';
import { accessUnder, type CommandAccess, placeIn } from '../../runner/workspace/access.ts';
import { DependencyCache } from '../../runner/workspace/dependencies/cache.ts';
import { DependencyStore } from '../../runner/workspace/dependencies/store.ts';
import { removeTree } from '../../runner/workspace/directories.ts';
import { Workspace } from '../../runner/workspace/index.ts';
import type { LinkedSource } from '../../runner/workspace/linked-content.ts';
import { sandboxFor } from '../../service/agents.ts';
import { assembled } from '../../service/closers.ts';
import { openMirrors } from '../../service/mirrors.ts';
import { proposeFromForge } from '../proposals/index.ts';
import { diagnose } from './diagnosis.ts';
import { type DoctorFinding, failure, inScratch, ok } from './finding.ts';

const LINES_SHOWN = 15;

const WITHOUT_LOGIN =
  'This repository is public, so its downloads go without your logins to package mirrors. If all that those open may become public, set `agent.mirrorLogins: all`.';

interface WorkspaceTrial {
  readonly sandbox: Sandbox;
  readonly workspace: Workspace;
  readonly access: CommandAccess;
}

/** Runs `prepare` and `check` on the default branch as a ticket would, but in a directory of its own. */
export async function checkWorkspace(
  forge: Forge,
  { workspace: commands, isPrivate }: Pick<Terms, 'workspace' | 'isPrivate'>,
  settings: Settings,
  secrets: Secrets,
): Promise<DoctorFinding[]> {
  if (!commands.prepare && !commands.check) return proposal(forge);
  const findings = await inScratch(async (scratch) => {
    const stateDir = await realpath(scratch);
    const root = join(stateDir, 'tickets');
    const { found, stop } = await assembled(console, async (closers) => {
      const hidden = { files: [...secrets.files, settings.stateDir] };
      const sandbox = await closers.keep(sandboxFor({ ...settings, stateDir }, hidden));
      closers.add(() => removeTree(sandbox, root));
      const mirrors = await closers.keep(openMirrors({ stateDir }, secrets));
      const store = await closers.keep(DependencyStore.open(join(root, 'dependencies'), sandbox));
      const { warnings, ...registries } = await registryAccess(settings.agent.sandbox);
      const { hosts, mirrorLogins } = settings.agent;
      const access = accessUnder(
        { workspace: commands, isFork: false, isPrivate },
        { ...registries, hosts, mirrorLogins },
      );
      const source = { mirror: mirrors.of('github', forge), branch: await forge.defaultBranch() };
      const linked = linkedFrom(source);
      const trial = {
        sandbox,
        access,
        workspace: new Workspace({ root: join(root, 'trial'), sandbox, linked }),
      };
      const ran = await run(trial, commands, source, new DependencyCache(store, 'trial'));
      const mayLackLogin =
        access.logins?.length !== registries.logins.length && ran.some(({ state }) => state === 'failed');
      const warned = [...warnings, ...(mayLackLogin ? [WITHOUT_LOGIN] : [])].map(
        (message): DoctorFinding => ({
          name: 'registries',
          state: 'warning',
          message,
        }),
      );
      return { found: [...warned, ...ran] };
    });
    await stop();
    return found;
  }).catch((error: unknown) => [failure('workspace', error)]);
  return findings.map((finding) => ({ ...finding, message: secrets.redact(finding.message) }));
}

function linkedFrom({ mirror, branch }: { mirror: Mirror; branch: string }): LinkedSource {
  return {
    lfs: (pointers) => Promise.resolve(mirror.lfs.stream(pointers)),
    submodule: (chain) => mirror.submodule({ base: branch, branch }, chain, { isPublic }),
  };
}

async function proposal(forge: Forge): Promise<DoctorFinding[]> {
  const proposed = await proposeFromForge(forge);
  if (!proposed) return [];
  const lines = Object.entries(proposed).flatMap(([key, command]) => (command ? `  ${key}: ${command}` : []));
  const message = [
    'Nothing is built or tested before a push. Its files suggest, under `workspace`:',
    ...lines,
  ];
  return [{ name: 'workspace', state: 'warning', message: message.join('\n') }];
}

async function run(
  trial: WorkspaceTrial,
  { prepare, check, timeout }: WorkspaceSettings,
  { mirror, branch }: { mirror: Mirror; branch: string },
  cache: DependencyCache,
): Promise<DoctorFinding[]> {
  const { workspace, access } = trial;
  const { signal } = new AbortController();
  const terms = { timeout, access, cache };
  async function judge(name: string, command: string, result: CommandResult): Promise<DoctorFinding> {
    const said = `\`${command.trim().replace(/\n[^]*/, ' …')}\``;
    if (result.passed) return ok(name, `${said} passed on ${branch}.`);
    const output = stripVTControlCharacters(result.output).trimEnd();
    const causes = await diagnose(output, (paths) => unseenIn(trial, paths));
    const ending = output
      .split('\n')
      .slice(-LINES_SHOWN)
      .map((line) => `  ${line}`);
    const advice =
      causes.length > 0
        ? causes
        : [`If it passes in your shell, see docs/toolchains.md. Otherwise correct workspace.${name}.`];
    return {
      name,
      state: 'failed',
      message: [`${said} failed on ${branch}.`, ...advice, 'Its output ends:', ...ending].join('\n'),
    };
  }

  const fetch = (have: string[]): ReturnType<Mirror['commits']> =>
    mirror.commits({ base: branch, branch }, have, undefined, { isNew: true, wants: () => false });
  const prepared = await workspace.prepare({ ...terms, fetch, command: prepare }, signal);
  const findings = prepare ? [await judge('prepare', prepare, prepared)] : [];
  if (!check) return findings;
  if (!prepared.passed)
    return [...findings, { name: 'check', state: 'skipped', message: 'It needs `prepare`.' }];
  const have = await workspace.sharedTips();
  const [commit = ''] = have;
  const request = { ...terms, commit, bundle: await mirror.bundle(commit, have), command: check, prepare };
  return [...findings, await judge('check', check, await workspace.check(request, signal))];
}

async function unseenIn(
  { sandbox, workspace, access }: WorkspaceTrial,
  paths: readonly string[],
): Promise<string[]> {
  const argv = ['/bin/sh', '-c', 'for path; do [ -e "$path" ] || echo "$path"; done', 'sh', ...paths];
  const probe = await sandbox.spawn({ ...placeIn(sandbox, workspace, access), argv });
  const [printed] = await Promise.all([text(probe.stdout), probe.exited]);
  return printed.split('\n').filter(Boolean);
}
