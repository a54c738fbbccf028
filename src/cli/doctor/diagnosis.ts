import { existsSync } from 'node:fs';
import { findOnPath } from '../../runner/sandbox/own-programs.ts';

const MOST_NAMED = 5;

/** Never its present directory, which may be a home or hold a tool's credentials. */
export const howToShowProgram =
  'Install it for the whole system, or copy it to a directory of its own and add that to PATH and agent.mounts.';

/** As dash, bash, env, make and Node put it. */
const MISSING_PROGRAM = [
  /([\w.+-]+): (?:command )?not found$/gm,
  /\benv: .([\w.+-]+).: No such file/g,
  /^make(?:\[\d+\])?: ([\w.+-]+): No such file/gm,
  /\bspawn(?:Sync)? ([\w.+-]+) ENOENT/g,
];
const MISSING_FILE =
  /No such file|not found|ENOENT|not exist|cannot (open|find)|could not find|Directory nonexistent/i;
const DENIED_HOST = /^\[The sandbox denied a connection to (\S+?)\. If/gm;

/** What a failed command lacked, each with its fix. `unseen` gives those of some paths that the sandbox does not show. */
export async function diagnose(
  output: string,
  unseen: (paths: readonly string[]) => Promise<readonly string[]>,
): Promise<string[]> {
  const named = (...patterns: RegExp[]): string[] =>
    [
      ...new Set(
        patterns.flatMap((pattern) => [...output.matchAll(pattern)].flatMap(([, name]) => name ?? [])),
      ),
    ].slice(0, MOST_NAMED);
  const programs = named(...MISSING_PROGRAM).map((name) => {
    const found = findOnPath(name, process.env.PATH);
    return found
      ? `The program \`${name}\` is ${found}, which the sandbox does not show. ${howToShowProgram}`
      : `The program \`${name}\` is not on this shell's PATH. Install it, or start Steward from a shell that has it.`;
  });
  const mentioned = output
    .split('\n')
    .filter((line) => MISSING_FILE.test(line))
    .flatMap((line) => line.match(/(?<![\w./:-])\/[\w.@+/-]*[\w@+-]/g) ?? []);
  const onTheHost = [...new Set(mentioned)].filter((path) => existsSync(path));
  const paths = (onTheHost.length > 0 ? await unseen(onTheHost) : []).slice(0, MOST_NAMED);
  return [
    ...programs,
    ...paths.map(
      (path) =>
        `The path ${path} exists, but the sandbox does not show it. If it holds no secret, add it to agent.mounts.`,
    ),
    ...named(DENIED_HOST).map(
      (host) =>
        `The host ${host} is out of the sandbox's reach. If the build needs it, add it to agent.hosts.`,
    ),
    ...(/\[ran out of time/.test(output) ? ['It ran out of time. Raise workspace.timeout.'] : []),
  ];
}
