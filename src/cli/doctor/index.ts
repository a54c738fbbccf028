import { nextDue } from '../../app/schedules/adopt-schedules.ts';
import { loadSettings, type Settings } from '../../config/index.ts';
import { configuredForges } from '../../config/repository.ts';
import { loadSecrets, type Secrets, secretsInReach } from '../../config/secrets.ts';
import { isoTime } from '../../domain/time.ts';
import { checkAgent } from '../../runner/agent/launch.ts';
import { checkCapsArePriced } from '../../service/priced-caps.ts';
import { localTime } from '../layout.ts';
import { checkFeishuSetUp } from './feishu.ts';
import { attempt, type DoctorFinding, failure, ok } from './finding.ts';
import { checkForge } from './forges.ts';
import { gatewayFindings } from './gateway.ts';
import { checkLimits } from './limits.ts';
import { checkGit, checkSandbox, checkState, checkTemporal, ripgrepWarning } from './machine.ts';
import { checkModels } from './models.ts';
import { checkSlackSetUp } from './slack.ts';
import { checkNotifications } from './notifications.ts';

export type { DoctorFinding };

const unconfined =
  'The agent can read and reach all that this account can. Remove `agent.sandbox: none` to confine it.';

/** Tries what a start needs, and goes on past a failure. It changes nothing on the forge. */
export async function* checkSetUp(
  file: string,
  environment: NodeJS.ProcessEnv,
): AsyncGenerator<DoctorFinding, void> {
  let settings: Settings;
  try {
    settings = await loadSettings(file);
  } catch (error) {
    yield failure('settings', error);
    return;
  }
  yield ok('settings', `${file} is valid.`);
  for (const schedule of settings.schedules)
    yield ok(
      'schedules',
      `${schedule.id} is next due at ${localTime(isoTime(nextDue(schedule, Date.now())))}.`,
    );
  yield* checkWhatNeedsSecrets(settings, environment);
  yield* await checkNotifications(settings);
  yield await attempt('state', () => checkState(settings));
  yield await attempt('git', () => checkGit(environment));
  const warning = ripgrepWarning(settings, environment);
  if (warning) yield { name: 'ripgrep', state: 'warning', message: warning };
  yield settings.agent.sandbox === 'none'
    ? { name: 'sandbox', state: 'warning', message: unconfined }
    : await attempt('sandbox', () => checkSandbox(settings));
  yield await attempt('limits', () => checkLimits(settings));
  const warnings: string[] = [];
  yield await attempt('temporal', async () => {
    const { env } = await secretsInReach(settings, environment);
    return checkTemporal(settings, env, (message) => warnings.push(message));
  });
  for (const message of warnings) yield { name: 'temporal', state: 'warning', message };
}

async function* checkWhatNeedsSecrets(
  settings: Settings,
  environment: NodeJS.ProcessEnv,
): AsyncGenerator<DoctorFinding, void> {
  let secrets: Secrets;
  try {
    secrets = await loadSecrets(settings, environment);
  } catch (error) {
    yield failure('secrets', error);
    for (const name of [
      ...configuredForges(settings),
      ...(settings.slack ? ['slack'] : []),
      ...(settings.feishu ? ['feishu'] : []),
      'agent',
      'router',
      'model',
    ])
      yield { name, state: 'skipped', message: 'It needs the secrets.' };
    return;
  }
  yield ok('secrets', 'All that the settings call for are set.');
  try {
    checkCapsArePriced(settings, secrets);
  } catch (error) {
    yield failure('cost', error);
  }
  for (const forge of configuredForges(settings)) yield* checkForge(forge, settings, secrets);
  yield* checkSlackSetUp(settings, secrets);
  yield* await checkFeishuSetUp(settings, secrets);
  const runnable: ('agent' | 'router')[] = [];
  for (const [role, env] of [
    ['agent', secrets.agentEnv],
    ['router', secrets.routerEnv],
  ] as const) {
    const { use, model } = settings[role];
    const finding = await attempt(role, async () => {
      if (role === 'router' && settings.router.direct) return `Steward calls ${model} itself, with no agent.`;
      await checkAgent({ ...settings[role], env });
      return `${use} is installed${model ? ` and set up for ${model}` : ''}.`;
    });
    if (finding.state === 'ok') runnable.push(role);
    yield finding;
  }
  for (const { pattern, agent } of settings.repositories.filter((each) => each.agent !== settings.agent)) {
    yield await attempt('agent', async () => {
      await checkAgent({ ...agent, env: secrets.agentEnv });
      return `In ${pattern} it is set up for ${agent.model ?? ''}.`;
    });
  }
  yield* gatewayFindings(settings, secrets, runnable);
  yield* checkModels(settings, secrets, runnable);
}
