import { access, constants, mkdir, readFile } from 'node:fs/promises';
import { SetupError } from '../../domain/setup-error.ts';
import { modelEndpoint } from '../../gateway/endpoint.ts';
import type { Confined, Sandbox } from '../sandbox/sandbox.ts';
import type { CommandAccess } from '../workspace/access.ts';
import { historyDir } from '../workspace/history.ts';
import { behindGateway } from './behind-gateway.ts';
import type { AgentSettings, AgentDirectories, Profile, Quirks, SessionSetup } from './profile.ts';
import { claude } from './profiles/claude.ts';
import { codex } from './profiles/codex.ts';
import { custom } from './profiles/custom.ts';
import { opencode } from './profiles/opencode.ts';
import { parseLogin, StateDirectory } from './state-directory.ts';

const profiles: Record<AgentSettings['use'], Profile> = { opencode, claude, codex, custom };

/** Where an agent runs, and what it may use beside its model. */
export interface AgentPlacement extends AgentDirectories, CommandAccess {
  readonly mayEdit: boolean;
  readonly reaches: readonly number[];
  readonly hasLapsed?: (port: number) => boolean;
  readonly mayConnect?: (port: number) => boolean;
  readonly onDenied?: (host: string) => void;
}

export interface LaunchedAgent {
  readonly process: Confined;
  readonly quirks: Quirks;
  readonly usesLogin: boolean;
  readonly session: SessionSetup;
  /** Kills the whole tree and takes back the login. */
  stop(): Promise<void>;
}

/** Throws a SetupError that names the fix if the agent could not start. It calls no model. */
export async function checkAgent(settings: AgentSettings): Promise<void> {
  const profile = profiles[settings.use];
  await profile.program(settings);
  if (settings.baseUrl !== undefined) routeTo(settings.baseUrl);
  const endpoint = modelEndpoint(settings);
  const launched = endpoint ? behindGateway(settings, endpoint, { ...endpoint, token: 'unused' }) : settings;
  profile.configure(launched, { cwd: '.', home: '.', tmp: '.', state: '.' });
  if (settings.login === undefined) return;
  await access(settings.login, constants.R_OK | constants.W_OK).catch(() => {
    throw new SetupError(
      'settings',
      `The login ${settings.login} cannot be read and written. Log in with the agent itself, or correct agent.login.`,
    );
  });
  const saved = parseLogin(await readFile(settings.login, 'utf8').catch(() => ''));
  if (!saved) {
    const fix = 'Log in again with the agent itself, or correct agent.login.';
    throw new SetupError('settings', `${settings.login} is not the JSON file of a login. ${fix}`);
  }
  profile.checkLogin?.(settings, saved);
}

/** Whether it may start ahead of its turn. Only the gateway can keep such an agent from its model. */
export function startsWarm(settings: AgentSettings): boolean {
  return profiles[settings.use].startsWarm === true && modelEndpoint(settings) !== undefined;
}

export async function launchAgent(
  sandbox: Sandbox,
  settings: AgentSettings,
  at: AgentPlacement,
): Promise<LaunchedAgent> {
  const profile = profiles[settings.use];
  const program = await profile.program(settings);
  const build = at.mayEdit ? { repo: at.cwd, home: at.home } : undefined;
  const home = (build && sandbox.fixedPaths?.home) ?? at.home;
  const configuration = profile.configure(settings, { ...at, home });
  const { env, loginFile, loginEntry, hosts, session = { cwd: at.cwd } } = configuration;
  const model = settings.baseUrl === undefined ? { hosts, reaches: [] } : routeTo(settings.baseUrl);
  const own = [at.home, at.tmp, at.state];

  for (const directory of own) await mkdir(directory, { recursive: true });
  const state = new StateDirectory(at.state);
  await state.furnish(configuration, settings.login);

  const process = await sandbox.spawn({
    argv: program.argv,
    cwd: configuration.startsIn ?? at.cwd,
    env: { ...at.env, ...settings.env, HOME: home, TMPDIR: at.tmp, ...env },
    variables: configuration.variables,
    build,
    writable: at.mayEdit ? [at.cwd, ...own] : own,
    readable: [...(at.mayEdit ? [] : [at.cwd]), historyDir(at.cwd), ...program.readable, ...at.readable],
    hosts: [...model.hosts, ...settings.hosts, ...at.hosts],
    reaches: [...new Set([...model.reaches, ...at.reaches])],
    hasLapsed: at.hasLapsed,
    mayConnect: at.mayConnect,
    registries: at.registries,
    logins: at.logins,
    onDenied: at.onDenied,
  });
  return {
    process,
    quirks: profile,
    session,
    usesLogin: settings.login !== undefined,
    async stop() {
      await process.kill();
      if (settings.login && loginFile) await state.returnLogin(settings.login, loginFile, loginEntry);
    },
  };
}

function routeTo(baseUrl: string): { hosts: readonly string[]; reaches: readonly number[] } {
  const url = URL.parse(baseUrl);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new SetupError(
      'settings',
      'agent.baseUrl must be an http or https address, such as http://127.0.0.1:11434/v1.',
    );
  }
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  const local = ['127.0.0.1', 'localhost'].includes(url.hostname);
  return local ? { hosts: [], reaches: [port] } : { hosts: [`${url.hostname}:${port}`], reaches: [] };
}
