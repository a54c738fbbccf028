import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { SetupError } from '../../domain/setup-error.ts';
import { mountArguments } from './file-system.ts';
import type { Launcher } from './launch.ts';
import { Network, NETWORK_MOUNT, type Networks } from './network.ts';
import { Authority } from './registries/authority.ts';
import type { Confined, ProcessSpec, Sandbox, SandboxOptions } from './sandbox.ts';
import { findProgram, findToolchain, SYSTEM_NPM_SETTINGS } from './toolchain.ts';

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

/** Written afresh, since the host's own would name its people and its network. */
const ETC = {
  passwd: 'steward:x:1000:1000::/tmp:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n',
  group: 'steward:x:1000:\nnogroup:x:65534:\n',
  hosts: '127.0.0.1 localhost sandbox\n::1 localhost\n',
};

const WITHOUT =
  'Or set `agent.sandbox: none`, which lets the agent read and reach all that this account can.';

/** Throws a SetupError that says why, where no sandbox can start. */
export async function openBubblewrap(launcher: Launcher, options: SandboxOptions): Promise<Sandbox> {
  const bwrap = requireBubblewrap();
  const missing = options.mounts.find((path) => !existsSync(path));
  if (missing) throw new SetupError('settings', `${missing} does not exist. Correct it in agent.mounts.`);

  const state = resolve(options.dir, 'bubblewrap');
  await rm(state, { recursive: true, force: true });
  await mkdir(state, { mode: 0o700 });
  for (const [name, content] of Object.entries(ETC)) await writeFile(join(state, name), content);
  const emptyFile = join(state, 'empty');
  await writeFile(emptyFile, '');
  const toolchain = findToolchain(options.mounts);
  const networks: Networks = {
    dir: state,
    served: new Map(),
    authority: new Authority(),
    tokenFile: options.tokenFile,
  };

  async function spawn(spec: ProcessSpec): Promise<Confined> {
    const mounts = mountArguments(
      {
        readable: [...toolchain.readable, ...options.mounts, ...spec.readable],
        writable: spec.writable,
        hidden: [...options.hidden, state, ...SYSTEM_NPM_SETTINGS],
      },
      emptyFile,
    );
    const offline =
      spec.hosts.length === 0 &&
      !spec.registries?.length &&
      spec.reaches === undefined &&
      spec.serves === undefined;
    const network = offline ? undefined : await Network.open(networks, spec);
    const command = launcher.limiter.inside(network?.wrap(spec.argv) ?? spec.argv);
    const argv = [
      ...[bwrap, ...ISOLATION, ...mounts],
      ...Object.keys(ETC).flatMap((name) => ['--ro-bind', join(state, name), join('/etc', name)]),
      ...(network ? ['--ro-bind', network.dir, NETWORK_MOUNT, ...network.mounts] : []),
      ...['--remount-ro', '/', '--chdir', spec.cwd, '--', ...command],
    ];
    // Variables are inherited: as `--setenv` arguments, a model key would show in the process list.
    const env = { PATH: toolchain.PATH, LANG: 'C.UTF-8', ...spec.env, ...network?.env };
    try {
      return await launcher.launch({ ...spec, argv, cwd: '/', env, network });
    } catch (error) {
      await network?.close();
      throw error;
    }
  }

  const sandbox = { spawn, close: () => launcher.close() };
  await tryOut(sandbox);
  return sandbox;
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
