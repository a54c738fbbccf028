import { SetupError } from '../domain/setup-error.ts';

export const UNNAMED = 'STEWARD_RUNNER_TOKEN';

/** The service's tokens for runners, by the name of the variable. */
export type RunnerTokens = ReadonlyMap<string, string>;

export const tokenVariable = (runner: string): string =>
  `${UNNAMED}_${runner.toUpperCase().replaceAll('-', '_')}`;

export function readRunnerTokens(env: Readonly<Record<string, string>>): RunnerTokens {
  const tokens = new Map<string, string>();
  const make = 'Make one with `openssl rand -hex 32`.';
  for (const [written, token] of Object.entries(env)) {
    const variable = written.toUpperCase().replaceAll('-', '_');
    if (variable !== UNNAMED && !variable.startsWith(`${UNNAMED}_`)) continue;
    if (!/^[!-~]{16,}$/.test(token)) {
      throw new SetupError('settings', `${written} has a space, or fewer than 16 characters. ${make}`);
    }
    const [twin] = [...tokens].find(([, other]) => other === token) ?? [];
    if (twin) {
      throw new SetupError(
        'settings',
        `${written} is the same as ${twin}. Each runner needs its own. ${make}`,
      );
    }
    tokens.set(variable, token);
  }
  if (tokens.size > 0) return tokens;
  throw new SetupError(
    'settings',
    `runners is set, but no ${UNNAMED} is. Set one for each runner, such as ${tokenVariable('north')} ` +
      `for the runner north, in the environment or in .env. ${make}`,
  );
}
