import { isDeepStrictEqual } from 'node:util';
import type { Settings } from '../../config/index.ts';
import { canBeDirect } from '../../config/router-section.ts';
import type { Secrets } from '../../config/secrets.ts';
import { messageOf } from '../../domain/message-of.ts';
import { modelEndpoint } from '../../gateway/index.ts';
import { isUndecided } from '../../runner/router.ts';
import { assembled } from '../../service/closers.ts';
import { openLoneRouter } from '../../service/trial-routers.ts';
import { type DoctorFinding, ok } from './finding.ts';
import { SampleEval } from './sample-eval.ts';

const name = 'model';

/** Routes a sample message with the router's model, and with the worker's too if that is another. */
export async function* checkModels(
  settings: Settings,
  secrets: Secrets,
  runnable: readonly ('agent' | 'router')[],
): AsyncGenerator<DoctorFinding, void> {
  const { agent, router } = settings;
  if (runnable.includes('router')) yield await tryModel('router', settings, secrets);
  else yield { name, state: 'skipped', message: 'It needs the router.' };

  const [workers, routers] = [
    { ...agent, env: secrets.agentEnv },
    { ...router, env: secrets.routerEnv },
  ].map((role) => {
    const { use, model, command, baseUrl, login, env } = role;
    return modelEndpoint(role) ?? { use, model, command, baseUrl, login, env };
  });
  if (!runnable.includes('agent') || (isDeepStrictEqual(workers, routers) && router.model === agent.model))
    return;
  const asRouter = { ...agent, direct: canBeDirect({ ...agent, command: undefined }) };
  yield await tryModel(
    'worker',
    { ...settings, router: asRouter },
    { ...secrets, routerEnv: secrets.agentEnv },
  );
}

async function tryModel(
  role: 'router' | 'worker',
  settings: Settings,
  secrets: Secrets,
): Promise<DoctorFinding> {
  const { use, model = `the one that ${use} chooses` } = settings.router;
  const subject = `The ${role}'s model, ${model},`;
  const sample = new SampleEval(settings);
  try {
    const decision = await route(sample, settings, secrets);
    return ok(name, `${subject} decided a sample message: ${decision}. ${sample.cost}`);
  } catch (error) {
    // Routing is not the worker's job. It is enough that its model answers.
    if (role === 'worker' && isUndecided(error))
      return ok(name, `${subject} answered a sample message. ${sample.cost}`);
    const section = role === 'worker' ? 'agent' : 'router, or else of agent';
    const fix = isUndecided(error)
      ? 'Set router.model to a model that can call tools.'
      : `Check the model, baseUrl and key in the settings of ${section}.`;
    const reason = secrets.redact(sample.failure ?? messageOf(error));
    return { name, state: 'failed', message: `${subject} failed on a sample message: ${reason}\n${fix}` };
  }
}

async function route(sample: SampleEval, settings: Settings, secrets: Secrets): Promise<string> {
  const warnings = { warn: (message: string) => console.warn(secrets.redact(message)) };
  const { router, stop } = await assembled(warnings, async (closers) => ({
    router: await openLoneRouter(settings, secrets, warnings, closers),
  }));
  return sample.judgeWith(router).finally(stop);
}
