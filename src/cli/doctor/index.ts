import { loadSettings, type Settings } from '../../config/index.ts';
import { configuredForge } from '../../config/repository.ts';
import { loadSecrets, type Secrets, secretsInReach } from '../../config/secrets.ts';
import { checkAgent } from '../../runner/agent/launch.ts';
import { openForge } from '../../service/forge.ts';
import { checkCapsArePriced } from '../../service/priced-caps.ts';
import { attempt, type DoctorFinding, failure, ok } from './finding.ts';
import { gatewayFindings } from './gateway.ts';
import { checkLimits } from './limits.ts';
import { checkGit, checkSandbox, checkState, checkTemporal, ripgrepWarning } from './machine.ts';
import { checkModels } from './models.ts';
import { checkPatterns } from './patterns.ts';
import { ownAccountWarning } from './warnings.ts';

export type { DoctorFinding };

const unconfined =
  'The agent can read and reach all that this account can. Remove `agent.sandbox: none` to confine it.';

const unverified =
  'An App cannot have a signing key, so GitHub shows its commits as unverified. Set `signing: { format: github }`.';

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
  yield* checkWhatNeedsSecrets(settings, environment);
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
    for (const name of [configuredForge(settings).name, 'agent', 'router', 'model'])
      yield { name, state: 'skipped', message: 'It needs the secrets.' };
    return;
  }
  yield ok('secrets', 'All that the settings call for are set.');
  try {
    checkCapsArePriced(settings, secrets);
  } catch (error) {
    yield failure('cost', error);
  }
  yield* checkForge(settings, secrets);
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
  yield* gatewayFindings(settings, secrets, runnable);
  yield* checkModels(settings, secrets, runnable);
}

async function* checkForge(settings: Settings, secrets: Secrets): AsyncGenerator<DoctorFinding, void> {
  try {
    const { forge, merger } = await openForge(settings, secrets);
    yield ok(forge.name, `Signed in as ${forge.account.login}, who has access to ${forge.repository}.`);
    const warning = ownAccountWarning(forge.account, settings.policy);
    if (warning) yield { name: 'account', state: 'warning', message: warning };
    for (const message of await forge.setupWarnings())
      yield { name: 'repository', state: 'warning', message };
    if (forge.signCommit && settings.signing && 'key' in settings.signing) {
      yield { name: 'signing', state: 'warning', message: unverified };
    }
    const missing = await forge.missingPermissions(settings.policy.allow);
    if (merger !== forge) missing.push(...(await merger.missingPermissions([])));
    yield missing.length > 0
      ? { name: 'permissions', state: 'failed', message: missing.join('\n') }
      : ok('permissions', 'None is missing. Steward can push, reply and open pull requests.');
    yield* checkPatterns(forge, settings.policy.limits);
  } catch (error) {
    yield failure(configuredForge(settings).name, error);
  }
}
