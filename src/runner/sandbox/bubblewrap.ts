import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { SetupError } from '../../domain/setup-error.ts';
import { mountArguments } from './file-system.ts';
import { type Launcher, withVariables } from './launch.ts';
import { Network, NETWORK_MOUNT, type Networks } from './network.ts';
import { Authority } from './registries/authority.ts';
import type { BuildPaths, Confined, ProcessSpec, Sandbox, SandboxOptions } from './sandbox.ts';
import { findOwnPrograms, findProgram } from './own-programs.ts';
import type { Toolchains } from './toolchains/index.ts';

// No `--new-session`: the launcher has already left the terminal, and finds the sandbox's init by that session.
const ISOLATION = [
  ...[
    '--unshare-user',
    '--unshare-pid',
    '--unshare-ipc',
    '--unshare-uts',
    '--unshare-net',
    '--unshare-cgroup-try',
  ],
  ...['--die-with-parent', '--cap-drop', 'ALL', '--uid', '1000', '--gid', '1000', '--hostname', 'sandbox'],
];

const FIXED_PATHS: BuildPaths = { repo: '/run/ticket/repo', home: '/run/ticket/home' };

/** Written afresh, since the host's own would name its people and its network. Java takes its home from `passwd`. */
const ETC = {
  passwd: `steward:x:1000:1000::${FIXED_PATHS.home}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
  group: 'steward:x:1000:\nnogroup:x:65534:\n',
  hosts: '127.0.0.1 localhost sandbox\n::1 localhost\n',
};

const WITHOUT =
  'Or set `agent.sandbox: none`, which lets the agent read and reach all that this account can.';

/** Throws a SetupError that says why, where no sandbox can start. */
export async function openBubblewrap(
  launcher: Launcher,
  toolchains: Toolchains,
  options: SandboxOptions,
): Promise<Sandbox> {
  const bwrap = requireBubblewrap();
  const missing = options.mounts.find((path) => !existsSync(path));
  if (missing) throw new SetupError('settings', `${missing} does not exist. Correct it in agent.mounts.`);

  const state = resolve(options.dir, 'bubblewrap');
  await rm(state, { recursive: true, force: true });
  await mkdir(state, { mode: 0o700 });
  for (const [name, content] of Object.entries(ETC)) await writeFile(join(state, name), content);
  const blanks = { plain: join(state, 'empty'), xml: join(state, 'empty.xml') };
  await writeFile(blanks.plain, '');
  await writeFile(blanks.xml, '<settings/>\n');
  const own = findOwnPrograms(options.mounts);
  const networks: Networks = {
    dir: state,
    served: new Map(),
    authority: new Authority(),
    tokenFile: options.tokenFile,
    javaStores: toolchains.javaStores,
  };

  async function spawn(spec: ProcessSpec): Promise<Confined> {
    const tools = spec.build && toolchains;
    const mounts = mountArguments(
      {
        readable: [...own.readable, ...(tools?.readable ?? []), ...options.mounts, ...spec.readable],
        writable: spec.writable,
        hidden: [...options.hidden, state, ...toolchains.hidden],
        links: tools?.links ?? [],
      },
      blanks,
    );
    const offline =
      spec.hosts.length === 0 &&
      !spec.registries?.length &&
      spec.reaches === undefined &&
      spec.serves === undefined;
    const network = offline ? undefined : await Network.open(networks, spec);
    const command = launcher.limiter.inside(network?.wrap(withVariables(spec)) ?? withVariables(spec));
    const argv = [
      ...[bwrap, ...ISOLATION, ...mounts, ...atFixedPaths(spec)],
      ...Object.keys(ETC).flatMap((name) => ['--ro-bind', join(state, name), join('/etc', name)]),
      ...(network ? ['--ro-bind', network.dir, NETWORK_MOUNT, ...network.mounts] : []),
      ...['--remount-ro', '/', '--chdir', spec.cwd, '--', ...command],
    ];
    // Variables are inherited: as `--setenv` arguments, a model key would show in the process list.
    const env = { PATH: own.PATH, LANG: 'C.UTF-8', ...tools?.env, ...spec.env, ...network?.env };
    try {
      return await launcher.launch({ ...spec, argv, cwd: '/', env, network });
    } catch (error) {
      await network?.close();
      throw error;
    }
  }

  const sandbox = { fixedPaths: FIXED_PATHS, spawn, close: () => launcher.close() };
  await tryOut(sandbox);
  return sandbox;
}

/** What works in the clone by its own name gets a link, so that tools which resolve links see one path for each file. */
function atFixedPaths({ build, cwd }: ProcessSpec): string[] {
  if (!build) return [];
  const { repo, home } = FIXED_PATHS;
  return ['--bind', build.home, home, cwd === repo ? '--bind' : '--symlink', build.repo, repo];
}

function requireBubblewrap(): string {
  if (process.platform !== 'linux') {
    throw new SetupError(
      'machine',
      `The sandbox needs Linux. Run Steward on Linux or in a Linux VM. ${WITHOUT}`,
    );
  }
  const bwrap = findProgram('bwrap');
  if (bwrap) return bwrap;
  throw new SetupError(
    'machine',
    `The sandbox needs \`bwrap\` on PATH. Install the bubblewrap package. ${WITHOUT}`,
  );
}

async function tryOut(sandbox: Sandbox): Promise<void> {
  const trial = await sandbox.spawn({
    argv: ['true'],
    cwd: '/',
    env: {},
    writable: [],
    readable: [],
    hosts: [],
  });
  const [code, complaint] = await Promise.all([trial.exited, text(trial.stderr)]);
  if (code === 0) return;
  throw new SetupError(
    'machine',
    `The sandbox cannot start: ${complaint.trim()}\n` +
      'It needs unprivileged user namespaces. On Ubuntu, allow them for bwrap with an AppArmor profile; ' +
      `in a container, use a seccomp profile that permits them. ${WITHOUT}`,
  );
}
